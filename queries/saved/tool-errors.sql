-- The tools that fail, or are refused or blocked, most often.
-- empty: No tool call failed, or was refused or blocked, in the window.
select
    tool,
    count(*) as calls,
    count(*) filter (outcome = 'failed') as failed,
    round(100 * failed / count(*), 1) as failed_pct,
    count(*) filter (outcome = 'refused') as refused,
    count(*) filter (outcome = 'blocked') as blocked
from window_tool_calls
where outcome is not null
group by tool
having failed + refused + blocked > 0
order by failed desc, tool
