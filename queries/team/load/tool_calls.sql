insert into raw.tool_uses by name
select
    key, ts, project as path, source_id, thread_key, in_child, line, response_key, id_hash, tool, kind, turn, skill, client_version,
    unnamed(task) as task, unnamed(branch) as branch, unnamed(relative_path) as file_path
from incoming;

insert into raw.tool_results by name
select
    key, returned_at as ts, source_id, began_at, outcome, exit_code, result_bytes, lines_added, lines_removed,
    unnamed(error_signature) as error_signature
from incoming
where outcome is not null;
