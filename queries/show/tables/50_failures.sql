-- title: Failures
-- about: Calls that failed or were blocked, and failed test runs, by their error.
-- shown: 10
-- figure: times
select
    coalesce(task, tool) as call, coalesce(error_signature, error, outcome) as error, count(*) as times,
    min(ts) as first_at, arg_min(line, ts) as line
from window_tool_calls
where outcome in ('failed', 'blocked') or error_signature is not null
group by 1, 2
order by times desc, first_at, 1, 2
