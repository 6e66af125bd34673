-- A call is credited like a response. Codex tells of an MCP call twice, and once with its server.
select * replace (coalesce(max(tool) filter (starts_with(tool, 'mcp__')) over (partition by key), tool) as tool)
from rivals
qualify row_number() over (partition by key order by in_child, ts, file_born_at, thread_key, line) = 1
