-- One row per part of a thread's start, as sizes without text. The tokens of a thread's parts add up to its start.
--
-- source: The client that wrote the transcript.
-- ts: The time of the thread's first call.
-- project: The project that the working folder belongs to.
-- session_id: The lead's session.
-- dispatch_id: The dispatch that it started; NULL for the lead.
-- agent: The agent; lead for the lead.
-- thread_id: The conversation, as in model_calls.
-- kind: client (its system prompt, tools and notes), instructions, skill, agent, mcp, hook, prompt (the first one), or unitemised for all that the log does not show.
-- name: The instruction file, skill, agent, MCP server or hook's event. A file outside the working folder has … for its folder.
-- bytes: Its logged size; NULL for unitemised.
-- tokens: An estimate, at four bytes a token. What is left over goes to client where the log shows all of the start, and else to unitemised.
-- person: Who shared it; NULL without --team.
select source, ts, project, session_id, dispatch_id, agent, hex(thread_key) as thread_id, kind, name, bytes, tokens, person
from raw.start_items
join raw.thread_owners using (thread_key)
left join raw.paths using (path)
