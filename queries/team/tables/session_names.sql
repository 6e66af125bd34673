-- A skill or an MCP tool that a session was offered, or its pull request. Titles stay on the machine.
select key, ts, project, 0::bigint as weight, null::timestamptz as born_at, thread_key, kind, name
from raw.session_names
join shared_paths on logged is not distinct from path
where kind in ('skill', 'mcp', 'pull-request')
