-- The skills and MCP servers that sessions were offered, and that none used.
-- empty: Everything on offer was used, or the client does not log what it offers.
with offered as (
    select kind, if(kind = 'mcp', split_part(name, '__', 2), name) as name, count(distinct session_id) as offered_to_sessions
    from offered_tools
    where in_scope(project) and in_source(source) and in_window(ts)
    group by all
),
used as (
    select 'mcp' as kind, split_part(tool, '__', 2) as name from window_tool_calls where kind = 'mcp'
    union
    select 'skill', skill from window_tool_calls
    union
    select 'skill', skill from window_model_calls
)
from offered
anti join used using (kind, name)
order by kind, offered_to_sessions desc, name
