-- section: Where the time went
-- title: Tasks
-- about: The eight commands that kept leads waiting longest. The median leaves out waits for approval, and a failed test run counts as failed.
-- reads: logs
with runs as (
    select
        task,
        count(*) as runs,
        count(*) filter (outcome = 'failed' or error_signature is not null) as failed,
        median(duration_s - coalesce(waited_s, 0)) as median_s
    from window_tool_calls
    where task is not null
    group by task
)
select task, runs, failed, median_s, sum(seconds) as total_s
from window_time_ledger
join runs on task = item
where activity = 'tool'
group by all
having total_s >= 60
order by total_s desc, task
limit 8
