-- Which tasks fail, and their most common error; a failed test run counts even if its command exited with 0.
-- empty: No command failed in the window.
select
    task,
    count(*) as runs,
    count(*) filter (outcome = 'failed' or error_signature is not null) as failed,
    round(100 * failed / runs, 1) as failed_pct,
    mode(error_signature order by error_signature) as most_common_error
from window_tool_calls
where task is not null and outcome in ('ok', 'failed')
group by task
having failed > 0
order by failed desc, task
limit 30
