-- One row per finding in an audit run.
--
-- run_id: The run.
-- rule: The rule's id.
-- severity: info, warn or err.
-- project: The project that it is about.
-- subject: The agent, file, skill or tool that it is about.
-- message: What happened.
-- fix: What to do.
-- file: Where to look.
-- line: The line in that file.
-- fingerprint: The same for the same finding in another run or checkout.
-- state: new or ongoing, against the period before; NULL where no earlier run covered the rule and project.
-- first_seen: The last day of the first window in an unbroken series that showed it.
-- ignored_because: The reason of the [[ignore]] entry that silences it.
-- evidence: The rule's further columns.
-- at_stake_usd: What the thing cost in the window, at API rates. It is no saving, and findings may overlap.
-- at_stake_s: The time that it took in the window.
-- saving_usd: What the fix would have saved in the window, where a lever of the plan answers the finding.
-- saving_s: The time that the fix would have saved.
select
    lower(hex(run_id)) as run_id, rule, severity, findings.project, subject, message, fix, file, line,
    fingerprint, state, first_seen, ignored_because, evidence, at_stake_usd, at_stake_s, saving_usd, saving_s
from raw.runs
join raw.findings using (result_id)
