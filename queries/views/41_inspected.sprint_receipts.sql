-- Receipts with their sprint as a number: once as the archive has them, and once as their files do now.
--
-- position: Its place among the lines that its file holds now; NULL in the rows from the archive.
-- sprint_number: The n of a sprint that opens with S<n> or Sprint <n>; NULL for any other.
select *, try_cast(regexp_extract(sprint, '(?i)^\s*(?:s|sprint\s+)(\d{1,9})\b', 1) as bigint) as sprint_number
from (
    select project, position, line, skill, ts, timestamp_text, sprint from inspected.receipt_lines where fault is null
    union all
    -- A worktree's copy of the file brings the same receipts again.
    select distinct project, null, null, skill, ts, timestamp_text, sprint from receipts
)
