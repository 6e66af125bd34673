-- title: A task takes much time, or has become slower
-- severity: warn
-- needs: timed-calls
-- fix: Find what made the task slower.
-- private: subject as task
-- opens: activity = 'tools', item = subject
-- resolved_when: (
-- resolved_when:     select count(*) >= 5 and median(run_s) <= (earlier.evidence ->> 'median_s')::double * 2 / 3
-- resolved_when:     from window_tool_calls
-- resolved_when:     where task = earlier.subject and coalesce(project = earlier.project or starts_with(project, earlier.project || '/'), earlier.project is null) and is_run(outcome, duration_s)
-- resolved_when: )
-- setting: slow_task_min_s = 1800 # The least time that a task must have taken.
-- setting: slow_task_min_pct = 5 # The least share of all time in the window.
-- setting: slower_factor = 2 # How many times its earlier median makes a task slower. Such a task needs only half of each floor.
--
-- The stake is the time that leads waited for the task in the window, polls included. Its median is held against that of the
-- four weeks before, with at least five runs in each. Time spent waiting for approval is left out, and so are
-- tasks whose purpose is to wait. A task that has not become slower is a note.
-- False positives: a task that grew because it does more.
with total as (select sum(seconds) as total_s from window_time_ledger),
runs as (
    select
        task,
        parse_filename(project) as folder,
        count(*) filter (in_window(ts)) as runs,
        median(run_s) filter (in_window(ts)) as median_s,
        count(*) filter (not in_window(ts)) as earlier_runs,
        median(run_s) filter (not in_window(ts)) as earlier_median_s,
        arg_max(struct_pack(file, line), (ts, line)) as latest
    from tool_calls
    where in_scope(project) and in_source(source) and ts >= getvariable('since') - interval 28 day and ts < getvariable('until')
        and is_run(outcome, duration_s) and not regexp_matches(task, '(^| )(sleep|watch|wait|gh pr checks)( |$)')
    group by task, folder
),
waited as (
    select
        item as task, parse_filename(project) as folder, sum(seconds) as seconds, count(distinct person) as people, list(distinct project) as projects,
        if(count(distinct project) = 1, min(project), null) as only_project
    from window_time_ledger
    where activity = 'tool'
    group by task, folder
),
judged as (
    select *, least(runs, earlier_runs) >= 5 and median_s >= getvariable('slower_factor') * earlier_median_s as is_slower
    from runs
    join waited using (task, folder)
    cross join total
    where median_s >= 5
)
select
    coalesce(getvariable('scope'), only_project) as project,
    task as subject,
    if(is_slower, 'warn', 'info') as severity,
    concat(
        format('{} took {} in {}{}, {} of all working time. Its median is {}', redactable('task', task), span(seconds), counted(runs, 'run'), in_folder(folder), percent(seconds, total_s), span(median_s)),
        case when is_slower then format(', up from {} in the four weeks before', span(earlier_median_s)) end
    ) as message,
    if(
        is_slower,
        format(
            'Find what changed for `{}` around {}, in the code or in how agents call it. At its earlier {}, these runs would have taken {}.',
            redactable('task', task), short_day(getvariable('since')), span(earlier_median_s), span(runs * earlier_median_s)
        ),
        'Nothing to change in the agents'' setup: this is how long the task takes, and the logs do not show that it has become much slower.'
    ) as fix,
    latest.file as file,
    latest.line as line,
    seconds as at_stake_s,
    runs,
    people,
    projects,
    round(median_s, 1) as median_s,
    round(earlier_median_s, 1) as earlier_median_s
from judged
where seconds >= greatest(getvariable('slow_task_min_s'), total_s * getvariable('slow_task_min_pct') / 100) * if(is_slower, 0.5, 1)
order by seconds desc, task
