-- Time spent on tests each week, without waits for approval where the log shows them.
-- empty: No transcript shows a test run in the window.
select
    strftime(ts, '%G-W%V') as week,
    task,
    count(*) as runs,
    count(*) filter (outcome = 'failed' or error_signature is not null) as failed,
    round(median(duration_s - coalesce(waited_s, 0)), 1) as median_s,
    round(sum(duration_s - coalesce(waited_s, 0)) / 60, 1) as minutes
from window_tool_calls
where regexp_matches(task, '(^|[ :])(\w*tests?|jest|rspec|mocha|tox|phpunit)($|[ :])') and duration_s is not null and outcome in ('ok', 'failed')
group by week, task
order by week, minutes desc, task
