-- title: Largest results
-- about: What tools returned, which every later call pays for again.
-- figure: result_bytes
select ts as called_at, agent, concat_ws(' ', tool, coalesce(relative_path, task)) as call, result_bytes, line
from window_tool_calls
where result_bytes > 0
order by result_bytes desc, ts, line
limit 8
