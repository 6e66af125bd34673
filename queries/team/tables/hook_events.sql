-- A line of yakOS's hook logs.
select
    key, ts, project, 0::bigint as weight, null::timestamptz as born_at,
    log_order, line, type, agent, session_id, tool, inside(raw.relative_path(file_path, folder, path, null::varchar), is_home) as relative_path
from raw.hook_events
join shared_paths on logged is not distinct from path
