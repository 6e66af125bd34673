-- The errors that the most sessions met.
-- empty: No error was met by two sessions in the window.
select error_signature, mode(coalesce(task, tool) order by coalesce(task, tool)) as mostly_in, count(distinct session_id) as sessions, count(*) as times
from window_tool_calls
where error_signature is not null
group by error_signature
having sessions > 1
order by sessions desc, times desc, error_signature
limit 30
