-- A skill or an MCP tool that a session was offered, or its pull request. Titles stay on the machine.
-- thread: thread_key
-- is_replaced: thread_key in (select key from held_threads)
select key, ts, project, 0::bigint as weight, null::timestamptz as born_at, thread_key, kind, name, is_named
from raw.session_names
join shared_paths on logged is not distinct from path
where kind in ('skill', 'mcp', 'pull-request')
