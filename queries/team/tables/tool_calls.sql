-- A tool call with its result, if it has one.
select
    key, uses.ts, project,
    if(in_child, 0, 4) + if(outcome is null, 0, 2) + if(result_bytes is null, 0, 1)::bigint as weight,
    file_born_at as born_at,
    thread_key, in_child, line, response_key, id_hash, tool, kind, task, branch, turn, skill, client_version,
    inside(raw.relative_path(file_path, folder, path, branch), is_home) as relative_path,
    results.ts as returned_at, began_at, outcome, exit_code, result_bytes, error_signature, lines_added, lines_removed
from raw.tool_uses as uses
join shared_paths on logged is not distinct from path
left join raw.tool_results as results using (key)
