-- title: Sessions were resumed after their cache had expired
-- severity: warn
-- needs: priced-calls
-- fix: Have the prompts cached for longer, where `retrolog tune` finds that this pays.
-- private: none
-- opens: cause = 'cache rebuilds', item = 'after a break', source = subject
-- resolved_when: is_set_now(earlier, earlier.subject, 'cache=1h$') or has_fallen(earlier, (
-- resolved_when:     select sum(rebuild_usd) from window_contexts where source = earlier.subject and rebuild_reason = 'idle'
-- resolved_when: ), earlier.subject)
-- setting: idle_min_usd = 5 # The least that the rebuilds must have cost.
-- setting: idle_min_pct = 3 # The least share of all money in the window.
--
-- A provider keeps a conversation in its prompt cache for five minutes or an hour. The first call after a
-- longer break sends the whole context again at the full price. The stake is that surcharge. It is a warning
-- if a longer cache lifetime is in the plan, a note if that would not pay, and left out if that is set already.
-- False positives: a long context that was worth paying for again.
with total as (select sum(api_equivalent_usd) as total_usd from window_ledger),
by_source as (
    select
        source, sum(rebuild_usd) as usd, count(*) as breaks, count(distinct session_id) as sessions, count(distinct person) as people, list(distinct project) as projects,
        median(gap_s) as median_gap_s,
        arg_max(struct_pack(session_id, ts, rebuilt_tokens, file, line), (rebuild_usd, call_id)) filter (rebuild_usd > 0) as worst
    from window_contexts
    where rebuild_reason = 'idle'
    group by source
)
select
    getvariable('scope') as project,
    source as subject,
    if(is_planned, 'warn', 'info') as severity,
    format(
        'Rebuilding the cache after {} in {} cost {}, {} of the total. The usual break was {}. After the most expensive one, session {} sent {} tokens again on {}',
        counted(breaks, 'break'), counted(sessions, client_name(source) || ' session'), dollars(usd), percent(usd, total_usd), span(median_gap_s),
        short_id(worst.session_id), thousands(worst.rebuilt_tokens), short_day(worst.ts)
    ) as message,
    coalesce(fix, no_lever(source)) as fix,
    worst.file as file,
    worst.line as line,
    usd as at_stake_usd,
    saving_usd,
    saving_s,
    levers,
    breaks,
    sessions,
    people,
    projects,
    round(median_gap_s) as median_gap_s
from by_source
cross join total
left join answers('cache=1h$') using (source)
where is_set is not true and usd >= greatest(getvariable('idle_min_usd'), total_usd * getvariable('idle_min_pct') / 100)
order by usd desc, source
