-- What is known of the files that changed, and of every log that may have been renamed. $1 names
-- the sources whose logs rotate.
select
    source_id, file, file_hash, format, parser_version, size_bytes, read_bytes, read_lines,
    head_hash, tail_hash, parser_state, passed_over, client_version, without_usage, last_at
from raw.sources
-- Finding the rows first spares unpacking every other file's name and state.
where rowid in (
    select rowid
    from raw.sources
    where current and (list_contains(string_split($1, ' '), format) or file_hash in (from changed_files))
)
order by read_bytes desc
