-- One row per level of use that a plan's window reached, where the client logs that.
--
-- source: The client that wrote the transcript.
-- ts: When the level was first logged.
-- project: The project that the working folder belongs to.
-- session_id: The session that logged it. The use is that of the whole account.
-- name: The limit's name, where a plan has several.
-- plan: The plan.
-- window_s: The length of the window: 18,000 for five hours, 604,800 for a week.
-- used_pct: How much of the window's allowance was used.
-- resets_at: When the window ends.
-- person: Who shared it; NULL without --team.
select source, ts, project, session_id, name, plan, window_s, used_pct, resets_at, person
from raw.rate_limits
left join raw.thread_owners using (thread_key)
left join raw.paths using (path)
