-- What is known of the files that changed, and of every log that may have been renamed.
select
    source_id, file, file_hash, format, parser_version, size_bytes, read_bytes, read_lines,
    head_hash, tail_hash, parser_state, passed_over
from raw.sources
where current
    and (format in ('yakos', 'receipts') or file_hash in (from changed_files))
order by read_bytes desc
