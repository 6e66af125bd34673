-- The rows of the health report: what this run saw of each tool, the worst first.
select
    health.*,
    strftime(ts, '%Y-%m-%d %H:%M:%S') as checked_at,
    coalesce(is_allowed, false) as is_allowed,
    is_mcp,
    coalesce(scopes, []) as scopes,
    coalesce(granted_to, []) as granted_to,
    coalesce(clients, []) as clients
from inspected.tool_health as health
left join tools using (project, key)
where project in (from inspected_projects)
order by project, list_position(['unreachable', 'degraded', 'unknown', 'healthy'], status), key, file, line
