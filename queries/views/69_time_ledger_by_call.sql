-- The seconds of time_ledger, call by call. Group it by session_id and turn for what each prompt took.
--
-- ts: When these seconds began. Work that others interrupt has one row for each minute in which it went on.
-- call_id: The model call that was written or that asked for the tool, as in model_calls; NULL for the time between calls.
-- turn: Which of the person's prompts it served, from 1.
-- session_id: The lead's session.
-- dispatch_id: The dispatch that was waited on; NULL for the lead.
-- project: The project that the working folder belongs to.
-- source: The client that wrote the transcript.
-- agent: The agent; lead for the lead.
-- branch: The git branch.
-- activity: As in time_ledger.
-- item: The model, the tool or task, the agent, or the hook's event.
-- seconds: The time. Calls that ran side by side share it.
-- person: Who shared it; NULL without --team.
select
    ts, hex(call_key) as call_id, spent.turn, session_id, dispatch_id, project, source, agent, branch, activity, item,
    micros / 1e6 as seconds, person
from raw.spent_time as spent
join raw.thread_owners using (thread_key)
left join raw.paths using (path)
