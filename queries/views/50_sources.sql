-- One row per file read.
--
-- file: Its path.
-- host: The machine that read it.
-- format: The source that it belongs to.
-- parser_version: The version of the parser that read it; a newer one reads it again.
-- size_bytes: Its size when last read.
-- lines: Lines read; for a database, rows.
-- passed_over: Lines of a type that the parser does not know.
-- rejected: Lines in rejects.
-- read_at: When it was last read.
-- client_version: The latest version of the client that wrote to it.
-- without_usage: Lines of a model's response that had no token counts.
-- last_at: The time of its latest line, for a transcript.
select
    file, host, format, parser_version, size_bytes, read_lines as lines, passed_over,
    coalesce(rejected, 0) as rejected, read_at, client_version, without_usage, last_at
from raw.sources
left join (select source_id, count(*) as rejected from raw.rejects group by source_id) using (source_id)
where current and file is not null
