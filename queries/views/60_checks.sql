-- One row per rule in an audit run.
--
-- run_id: The run.
-- rule: The rule's id.
-- status: pass, flagged, n/a or error.
-- reason: Why it is n/a, or what the error was.
-- project: The run's scope; NULL for all projects.
select lower(hex(run_id)) as run_id, rule, status, reason, project
from raw.runs
join raw.checks using (result_id)
