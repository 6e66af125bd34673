-- title: Dispatch never finished
-- severity: warn
-- needs: dispatches
-- fix: Check whether the work was done, and dispatch it again if not.
-- setting: unfinished_after_s = 21600 # How long a dispatch may run before it counts as lost.
--
-- A start without a finish means that the dispatcher was killed, or that the session ended while a
-- background agent ran. Its cost is in no total, and its work may be half done.
-- False positives: a finish whose line was torn, or whose log has not been read.
select
    project,
    agent as subject,
    format(
        '{} has {} that started and never finished; the latest started on {}',
        coalesce(agent, 'An agent'), counted(count(*), 'dispatch'), short_day(max(ts)) || strftime(max(ts), ' at %H:%M')
    ) as message,
    arg_max(file, (ts, log_order)) as file,
    arg_max(line, (ts, log_order)) as line,
    count(*) as dispatches
from window_dispatches
where outcome = 'unfinished'
    and ts < getvariable('now') - to_seconds(getvariable('unfinished_after_s'))
group by project, agent
order by dispatches desc, project, agent
