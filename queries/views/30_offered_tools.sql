-- One row per skill or MCP tool that a session was offered, where the client logs that.
--
-- source: The client that wrote the transcript.
-- ts: When it was first offered.
-- project: The project that the working folder belongs to.
-- session_id: The lead's session.
-- kind: skill or mcp.
-- name: The skill's name, or the tool's as in tool_calls.
-- person: Who shared it; NULL without --team.
select source, ts, project, session_id, kind, name, person
from raw.session_names
left join raw.thread_owners using (thread_key)
left join raw.paths using (path)
where kind in ('skill', 'mcp')
