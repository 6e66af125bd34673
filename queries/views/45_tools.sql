-- One row per tool that a project allows or configures, as last inspected.
--
-- project: The project.
-- tool: Its name, as the policy spells it, else as a client does.
-- key: The name in lower case with _ for all but letters and digits, for joins.
-- is_allowed: True when the policy lists it at any level.
-- is_mcp: True when a policy entry says so or a server is declared; NULL when nothing says.
-- scopes: Every scope that any level grants; NULL when it is not in the policy.
-- granted_to: Each level that lists it, such as "company-wide" or "agent backend".
-- clients: The clients that declare it and have not disabled it.
with allowed as (
    select
        project, key,
        arg_min(tool, line) as tool,
        bool_or(is_mcp) as is_mcp,
        list_sort(list_distinct(flatten(list(scopes)))) as scopes,
        list_sort(list_distinct(list(concat_ws(' ', level, holder)))) as granted_to
    from inspected.tool_grants
    group by project, key
),
declared as (
    select
        project, key,
        min(tool) as tool,
        list_sort(list_distinct(list(client) filter (state in ('enabled', 'invalid')))) as clients
    from inspected.tool_servers
    group by project, key
)
select
    project,
    coalesce(allowed.tool, declared.tool) as tool,
    key,
    allowed.tool is not null as is_allowed,
    case when declared.tool is not null then true else allowed.is_mcp end as is_mcp,
    scopes,
    granted_to,
    coalesce(clients, []) as clients
from allowed
full join declared using (project, key)
