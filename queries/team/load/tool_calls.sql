-- not in layout 1: null::ubigint as error_hash, null::varchar as error_class, null::varchar as typed_programs, null::double as timeout_s, tool in ('TaskOutput', 'BashOutput', 'wait', 'wait_agent', 'write_stdin') as is_wait, null::ubigint as awaited_key, null::timestamptz as left_at, null::boolean as was_asked
insert into raw.tool_uses by name
select
    key, ts, project as path, source_id, thread_key, in_child, line, response_key, id_hash, tool, kind, turn, skill, client_version,
    timeout_s, is_wait, awaited_key, unnamed(typed_programs) as typed_programs,
    unnamed(task) as task, unnamed(branch) as branch, unnamed(relative_path) as file_path
from incoming;

insert into raw.tool_results by name
select
    key, returned_at as ts, source_id, began_at, left_at, was_asked, outcome, exit_code, result_bytes, lines_added, lines_removed,
    unnamed(shown_errors.shown) as error_signature
from incoming
left join shown_errors on shown_errors.shared = coalesce(error_hash::varchar, 'text ' || error_signature)
where outcome is not null;
