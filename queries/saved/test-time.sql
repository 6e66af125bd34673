-- Time spent on tests each week, without waits for approval. A run that outlasted its own timeout adds no time.
-- empty: No transcript shows a test run in the window.
select
    strftime(ts, '%G-W%V') as week,
    task,
    count(*) as runs,
    count(*) filter (outcome = 'failed' or error_signature is not null) as failed,
    round(median(run_s), 1) as median_s,
    round(sum(run_s) / 60, 1) as minutes
from window_tool_calls
where regexp_matches(task, '(^|[ :])(\w*tests?|jest|rspec|mocha|tox|phpunit)($|[ :])') and is_run(outcome, duration_s)
group by week, task
order by week, minutes desc, task
