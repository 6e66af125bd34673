-- One row per file read.
--
-- file: Its path.
-- host: The machine that read it.
-- format: yakos, claude, codex or receipts.
-- parser_version: The version of the parser that read it; a newer one reads it again.
-- size_bytes: Its size when last read.
-- lines: Lines read.
-- passed_over: Lines of a type that the parser does not know.
-- rejected: Lines in rejects.
-- read_at: When it was last read.
select
    file, host, format, parser_version, size_bytes, read_lines as lines, passed_over,
    coalesce(rejected, 0) as rejected, read_at
from raw.sources
left join (select source_id, count(*) as rejected from raw.rejects group by source_id) using (source_id)
where current and file is not null
