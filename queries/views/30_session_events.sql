-- One row per prompt, compaction, hook, interruption and error of the client in a transcript. None holds what was said.
--
-- source: The client that wrote the transcript.
-- ts: When it happened; for a compaction or a hook, when it ended.
-- project: The project that the working folder belongs to.
-- session_id: The lead's session.
-- dispatch_id: The dispatch that it happened in; NULL for the lead.
-- agent: The agent; lead for the lead.
-- thread_id: The conversation, as in model_calls.
-- kind: prompt, compaction, hook (where its time is logged), interruption, api-error or hook-error.
-- turn: Which of the person's prompts it belongs to, from 1.
-- bytes: The size of a prompt.
-- duration_s: How long a compaction or a hook took.
-- branch: The git branch.
-- is_subagent: True when it happened in a child, false for the lead.
-- file: The transcript that holds it, or last held it.
-- line: The line's number in that file.
-- person: Who shared it; NULL without --team.
-- hook: The event that a hook ran for, such as Stop.
-- task: What a hook's command does, as in tool_calls.
-- is_manual: True for a compaction that a person asked for, false for one that the client began; NULL where the log does not say.
select
    source, ts, project, session_id, dispatch_id, agent, hex(thread_key) as thread_id, kind,
    coalesce(events.turn, owners.turn) as turn, bytes, duration_s, branch, in_child as is_subagent, file, line, owners.person,
    hook, task, is_manual
from raw.session_events as events
left join raw.thread_owners as owners using (thread_key)
left join raw.paths using (path)
left join raw.sources using (source_id)
