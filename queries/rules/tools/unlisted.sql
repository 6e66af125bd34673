-- title: Tool is outside the policy
-- severity: warn
-- needs: tool_policy
-- fix: Add it to allowed-tools.yaml at the narrowest level that needs it, or remove the server.
-- private: none
-- setting: servers_outside_policy = ["ide"] # MCP servers that need no entry in the policy, such as a client's own
--
-- A client declares this server, or agents called it, though the policy lists it at no level.
-- Nothing enforces the policy, so this is where it and practice have parted.
-- False positives: a server that the policy knows by another name; personal servers in your own
-- config that this project's agents never use.
with declared as (
    select
        project, key,
        min(tool) as tool,
        list_sort(list_distinct(list(client))) as clients,
        first(file order by scope, file, line) as file,
        first(line order by scope, file, line) as line
    from inspected.tool_servers
    where state = 'enabled'
    group by project, key
),
called as (
    select
        project, key,
        min(server) as tool,
        count(*) as calls,
        list_sort(list_distinct(list(agent))) as agents,
        max(ts) as last_called_at,
        arg_max(file || ':' || line, ts) as last_call
    from window_mcp_calls
    group by project, key
),
in_use as (
    select
        project, key, clients, file, line, calls, agents, last_called_at, last_call,
        coalesce(declared.tool, called.tool) as tool
    from declared
    full join called using (project, key)
)
select
    project,
    tool as subject,
    format('{} is not in the policy, but {}', tool, concat_ws(
        ' and ',
        'is configured for ' || array_to_string(clients, ', '),
        'got ' || counted(calls, 'call') || ', the last on ' || short_day(last_called_at)
    )) as message,
    file,
    line,
    clients,
    coalesce(calls, 0) as calls,
    agents,
    last_call
from in_use
anti join inspected.tool_grants using (project, key)
where project in (from inspected_projects)
    and not list_contains(getvariable('servers_outside_policy'), tool)
order by project, calls desc, tool
