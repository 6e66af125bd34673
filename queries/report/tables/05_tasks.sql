-- section: Where the time went
-- title: Tasks
-- about: The eight commands that kept leads waiting longest, polls included. The median leaves out waits for approval, a failed test run counts as failed, and unknown is a run whose exit code is not logged.
-- opens: activity = 'tools', item = task
-- all: activity = 'tools'
-- figure: total_s
-- reads: logs
with runs as (
    select
        task,
        count(*) filter (is_run(outcome, duration_s)) as runs,
        count(*) filter (is_run(outcome, duration_s) and (outcome = 'failed' or error_signature is not null)) as failed,
        nullif(count(*) filter (duration_s is not null and outcome is null and error_signature is null), 0) as unknown,
        median(run_s) filter (is_run(outcome, duration_s)) as median_s
    from window_tool_calls
    where task is not null
    group by task
)
select task, runs, failed, unknown, median_s, sum(seconds) as total_s
from window_time_ledger
join runs on task = item
where activity = 'tool'
group by all
having total_s >= 60
order by total_s desc, task
limit 8
