-- section: Tools
-- title: Tool errors
-- about: The ten tools whose calls went wrong most. Blocked is by a permission or hook, refused is by you. The rate leaves out the calls whose outcome is unknown.
-- figure: failed
-- reads: logs
select
    tool,
    count(*) as calls,
    count(*) filter (outcome = 'failed') as failed,
    100.0 * failed / count(outcome) as failure_rate_pct,
    nullif(count(*) - count(outcome), 0) as unknown,
    count(*) filter (outcome = 'blocked') as blocked,
    count(*) filter (outcome = 'refused') as refused,
    clipped(arg_max(error, (ts, line)) filter (outcome = 'failed'), 80) as latest_error
from window_tool_calls
where outcome is not null or is_subagent is not null
group by tool
having failed + blocked + refused > 0
order by failed desc, blocked + refused desc, tool
limit 10
