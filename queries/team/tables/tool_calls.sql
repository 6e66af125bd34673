-- A tool call with its result, if it has one. name_errors.sql fills in the columns about its error.
-- thread: thread_key
-- is_replaced: thread_key in (select key from held_threads)
select
    key, uses.ts, project,
    if(in_child, 0, 4) + if(outcome is null, 0, 2) + if(result_bytes is null, 0, 1)::bigint as weight,
    file_born_at as born_at,
    thread_key, in_child, line, response_key, id_hash, tool, kind, task, branch, turn, skill, client_version,
    typed_programs, timeout_s, is_wait, awaited_key,
    if(is_home or is_foreign, null, raw.relative_path(file_path, folder, path, branch)) as relative_path,
    results.ts as returned_at, began_at, left_at, was_asked, outcome, exit_code, result_bytes, lines_added, lines_removed,
    null::ubigint as error_hash, null::varchar as error_class, error_signature, is_named
from raw.tool_uses as uses
join shared_paths on logged is not distinct from path
left join foreign_files using (file_path, path)
left join raw.tool_results as results using (key)
