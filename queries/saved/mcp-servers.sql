-- The MCP servers that were called, with their failures, time and the size of their results.
-- empty: No MCP tool was called in the window.
select
    server,
    count(distinct session_id) as sessions,
    count(*) as calls,
    count(*) filter (outcome = 'failed') as failed,
    round(median(duration_s), 1) as median_s,
    sum(result_bytes)::bigint as result_bytes
from window_mcp_calls
group by server
order by calls desc, server
