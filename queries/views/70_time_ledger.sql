-- Every second of a lead's turns, given to what it was waiting for. The wait for the next prompt is not counted.
--
-- session_id: The lead's session.
-- dispatch_id: The dispatch that was waited on; NULL for the lead.
-- project: The project that the working folder belongs to.
-- source: The client that wrote the transcript.
-- agent: The agent; lead for the lead.
-- branch: The git branch.
-- activity: model, tool, subagent, approval, hook or compaction. Approval is an estimate where the log does not show it.
-- item: The model, the tool or task, the agent, or the hook's event.
-- seconds: The time. Calls that ran side by side share it.
-- person: Who shared it; NULL without --team.
select session_id, dispatch_id, project, source, agent, branch, activity, item, round(sum(seconds), 6) as seconds, person
from time_ledger_by_call
group by all
