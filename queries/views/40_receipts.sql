-- One row per Agent OS receipt.
--
-- project: The project whose receipts file held it.
-- skill: The skill that wrote it.
-- ts: Its time; NULL when that is missing or is no time.
-- timestamp_text: Its time as written.
-- sprint: The sprint as written.
-- version: The release version as written.
-- flags: Its flags.
-- extra: Every other key of the line.
-- log_order: Rises in the order that lines were read.
-- file: The receipts file.
-- line: The line's number in that file.
-- source: Always receipts.
select
    project, skill, ts, timestamp_text, sprint, version, flags::json as flags, extra::json as extra, log_order, file, line,
    'receipts' as source
from raw.receipts
left join raw.paths using (path)
left join raw.sources using (source_id)
