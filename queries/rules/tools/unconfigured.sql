-- title: Allowed tool has no server
-- severity: info
-- needs: tool_policy, client_files
-- fix: Declare the server in .mcp.json or your client's config, or take it out of the policy.
-- private: none
--
-- The policy allows an MCP tool that no client declares for this project, so agents cannot use it here.
-- An entry that does not say `mcp` counts as MCP unless it has a health endpoint.
-- False positives: servers that come from a claude.ai connector or a managed config, or
-- that only other members of the team have set up.
with allowed as (
    select project, key, arg_min(tool, line) as tool, min(file) as file, min(line) as line
    from inspected.tool_grants
    where project in (from inspected_projects)
    group by project, key
    having coalesce(bool_or(is_mcp), count(health_endpoint) = 0)
),
calls as (
    select project, key, count(*) as calls
    from window_mcp_calls
    group by project, key
)
select
    project,
    tool as subject,
    format('{} is allowed, but no client declares a server of that name', tool)
        || coalesce('; agents made ' || counted(calls, 'call') || ' to it, perhaps through a connector', '')
        as message,
    file,
    line,
    coalesce(calls, 0) as calls
from allowed
anti join inspected.tool_servers using (project, key)
left join calls using (project, key)
order by project, tool
