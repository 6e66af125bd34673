-- One row per audit run.
--
-- run_id: Joins checks and findings.
-- ran_at: When it ran.
-- since: The start of its window.
-- until: The end of its window, which is not included.
-- tz: The zone of its days.
-- project: Its scope; NULL for all projects.
-- audits: The audits that it ran.
select lower(hex(run_id)) as run_id, ran_at, since, until, tz, project, audits
from raw.runs
