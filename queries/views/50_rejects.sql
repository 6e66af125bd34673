-- One row per line that was not understood. The line itself is not kept, since it may hold anything.
--
-- file: The file that holds the line, or last held it.
-- line: The line's number.
-- reason: What is wrong with it.
-- format: The format of the file.
-- near_ts: The time of the last good line before it.
-- seen_at: When it was first read.
select file, line, reason, format, near_ts, seen_at
from raw.rejects
left join raw.sources using (source_id)
