-- A prompt, a compaction, a hook, an interruption or an error of the client.
-- thread: thread_key
-- is_replaced: thread_key in (select key from held_threads)
select
    key, ts, project, coalesce(revision, 0) as weight, file_born_at as born_at,
    thread_key, in_child, line, branch, kind, turn, bytes, duration_s, hook, task, is_manual, is_named
from raw.session_events
join shared_paths on logged is not distinct from path
