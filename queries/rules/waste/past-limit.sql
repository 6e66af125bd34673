-- title: Work went on with the plan's limit used up
-- severity: warn
-- needs: priced-calls
-- only_if: exists (from rate_limits where used_pct >= 100 and resets_at > getvariable('since'))
-- fix: Look at this account's bill for use beyond the plan. If it is charged, compare that with a plan that has a higher limit, and see what `retrolog tune` would cut.
-- private: none
-- opens: source = subject
-- resolved_when: exists (from rate_limits where in_window(ts) and source = earlier.subject and person is not distinct from (earlier.evidence ->> 'person'))
-- resolved_when:     and has_fallen(earlier, (
-- resolved_when:         select sum(api_equivalent_usd) from window_calls_past_limit
-- resolved_when:         where source = earlier.subject and person is not distinct from (earlier.evidence ->> 'person')
-- resolved_when:     ), earlier.subject, person_ := earlier.evidence ->> 'person')
-- setting: past_limit_min_usd = 5 # The least that the calls past a limit must have cost.
--
-- A subscription covers work only up to its limits. Calls that still succeed once a window is logged as used up
-- draw on credits or are billed by use, so their API equivalent is probably real money. They count from the call
-- that logged 100% until that window's reset, or until the limit is logged with room again. A limit that the
-- client does not log is never guessed.
-- False positives: credits that came with the plan, and several people's logs in one home.
with totals as (select source, person, sum(api_equivalent_usd) as total_usd from window_steps group by all),
by_account as (
    select
        source, person, plan, sum(api_equivalent_usd) as usd, count(*) as calls, count(distinct reached_at) as windows,
        count(distinct person) as people, list(distinct project) as projects,
        arg_max(struct_pack(window_s, reached_at, resets_at), (reached_at, ts)) as latest,
        arg_min(struct_pack(file, line), (ts, call_id)) as opening
    from window_calls_past_limit
    group by all
)
select
    getvariable('scope') as project,
    source as subject,
    concat_ws(' ', plan, person) as identity,
    concat(
        format('{} came while a limit of ', counted(calls, client_name(source) || ' call')),
        coalesce(redactable('detail', person) || '''s ', 'the '), plan || ' ', 'plan was used up',
        format('. They cost {} of {} at API rates, which is probably real money. ', dollars(usd), dollars(total_usd)),
        if(windows > 1, format('Of {} such windows, the last', windows), 'The window'),
        case latest.window_s when 604800 then ', of a week,' when 18000 then ', of five hours,' else ', of ' || span(latest.window_s) || ',' end,
        format(' was used up on {} at {}', short_day(latest.reached_at), strftime(latest.reached_at, '%H:%M')),
        format(', with its reset on {} at {}', short_day(latest.resets_at), strftime(latest.resets_at, '%H:%M'))
    ) as message,
    opening.file as file,
    opening.line as line,
    usd as at_stake_usd,
    calls,
    windows,
    plan,
    person,
    people,
    projects
from (
    select by_account.*, total_usd
    from by_account
    join totals on totals.source = by_account.source and totals.person is not distinct from by_account.person
)
where usd >= getvariable('past_limit_min_usd')
order by source, person, plan
