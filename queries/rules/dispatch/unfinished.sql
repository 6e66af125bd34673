-- title: Dispatch never finished
-- severity: warn
-- needs: dispatches
-- only_if: exists (from window_dispatch_counts where outcome = 'unfinished')
-- fix: Check whether the work was done, and dispatch it again if not.
-- private: none
-- opens: agent = subject, outcome = 'unfinished'
-- resolved_when: false
-- setting: unfinished_after_s = 21600 # How long a dispatch may run before it counts as lost.
--
-- A start without a finish means that the dispatcher was killed, or that the session ended while a
-- background agent ran. Its cost is in no total, and its work may be half done. It is only a note if the
-- transcript simply ends there, with no call of the lead's more than ten minutes later.
-- False positives: a finish whose line was torn, or whose log has not been read.
with open_dispatches as materialized (
    from window_dispatches
    where outcome = 'unfinished' and ts < getvariable('now') - to_seconds(getvariable('unfinished_after_s'))
),
sessions_ends as (
    select session_id, max(ts) as last_call_at
    from model_calls
    where not is_subagent and session_id in (select session_id from open_dispatches where is_subagent)
    group by session_id
)
select
    project,
    agent as subject,
    if(bool_and(is_subagent and coalesce(last_call_at <= ts + interval 10 minute, true)), 'info', 'warn') as severity,
    format(
        '{} has {} that started and never finished; the latest started on {}',
        coalesce(agent, 'An agent'), counted(count(*), 'dispatch'), short_day(max(ts)) || strftime(max(ts), ' at %H:%M')
    ) as message,
    arg_max(file, (ts, log_order)) as file,
    arg_max(line, (ts, log_order)) as line,
    count(*) as dispatches,
    count(distinct person) as people
from open_dispatches
left join sessions_ends using (session_id)
group by project, agent
order by dispatches desc, project, agent
