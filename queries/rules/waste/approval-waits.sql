-- title: Agents stood still, waiting for approval
-- severity: warn
-- needs: timed-calls
-- fix: Let the client run these calls without asking, where `retrolog tune` finds a safe rule for them.
-- private: none
-- opens: activity = 'approval (estimate)', source
-- resolved_when: if(earlier.subject = 'edits', is_set_now(earlier, earlier.evidence ->> 'source', '^edits'), is_set_now(earlier, earlier.evidence ->> 'source', '^allow'))
-- resolved_when: or (earlier.evidence ->> 'source') is not null and has_fallen(earlier, (
-- resolved_when:     select sum(seconds) from window_approval_waits where (earlier.evidence ->> 'source') = source and waiting = earlier.subject
-- resolved_when: ), earlier.evidence ->> 'source')
-- setting: approval_min_s = 1800 # The least time that the waits must have taken.
-- setting: approval_min_pct = 5 # The least share of all time in the window.
--
-- Few logs say when a permission prompt was open, so this is mostly an estimate. It counts a normally instant tool
-- that took over five seconds, a command that outlasted its own timeout, and the time before a command began to
-- run, where the log shows that. One wait counts for ten minutes at most. Questions and plans are meant to be
-- waited for, and are left out. It is a warning if the plan has a permission for them, a note if none is safe and
-- worth having, and left out if that permission is set already.
-- False positives: hooks whose time is not logged, and a person who was reviewing each edit on purpose.
with total as (select sum(seconds) as total_s from window_time_ledger),
waits as materialized (from window_approval_waits),
by_item as (select source, waiting, item, bool_and(item = tool) as is_tool, sum(seconds) as item_s from waits group by all),
longest as (
    select
        source, waiting,
        list(format('{} ({})', if(is_tool, item, redactable('task', item)), span(item_s)) order by item_s desc, item)[:3] as longest,
        list(item order by item_s desc, item)[:3] as items
    from by_item
    group by source, waiting
),
totals as (
    select source, waiting, sum(seconds) as seconds, count(distinct session_id) as sessions, count(distinct person) as people, list(distinct project) as projects
    from waits
    group by source, waiting
),
answered as (select 'edits' as waiting, * from answers('^edits') union all select 'commands', * from answers('^allow'))
select
    getvariable('scope') as project,
    waiting as subject,
    source as identity,
    if(is_planned, 'warn', 'info') as severity,
    format(
        'An estimated {} in {} went on {} waiting for approval, {} of all working time. Longest: {}',
        span(seconds), counted(sessions, client_name(source) || ' session'), if(waiting = 'edits', waiting, 'commands and tools'),
        percent(seconds, total_s), in_words(longest)
    ) as message,
    coalesce(fix, no_lever(source)) as fix,
    seconds as at_stake_s,
    saving_usd,
    saving_s,
    levers,
    source,
    sessions,
    people,
    projects,
    items
from totals
join longest using (source, waiting)
left join answered using (source, waiting)
cross join total
where is_set is not true and seconds >= greatest(getvariable('approval_min_s'), total_s * getvariable('approval_min_pct') / 100)
order by seconds desc, source, waiting
