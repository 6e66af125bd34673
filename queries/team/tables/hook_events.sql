-- A line of yakOS's hook logs.
select
    key, ts, project, 0::bigint as weight, null::timestamptz as born_at,
    log_order, line, type, agent, session_id, tool,
    if(is_home or is_foreign, null, raw.relative_path(file_path, folder, path, null::varchar)) as relative_path, is_named
from raw.hook_events
join shared_paths on logged is not distinct from path
left join foreign_files using (file_path, path)
