-- section: Tools
-- title: Allowed, configured and called
-- about: Each tool that the policy allows, that a client declares or that agents called through MCP in this period.
with called as (
    select project, key, min(server) as tool, count(*) as calls, count(*) filter (outcome = 'failed') as failed
    from window_mcp_calls
    group by project, key
),
joined as (
    select
        project,
        coalesce(tools.tool, called.tool) as tool,
        array_to_string(granted_to, ', ') as allowed_for,
        nullif(array_to_string(clients, ', '), '') as configured_in,
        case when is_mcp is not false then coalesce(calls, 0) end as calls,
        case when is_mcp is not false then coalesce(failed, 0) end as failed
    from tools
    full join called using (project, key)
    where project in (from inspected_projects)
)
select
    case when getvariable('scope') is null then format('{} ({})', tool, short_name(project)) else tool end as tool,
    * exclude (project, tool)
from joined
order by calls desc nulls last, 1
