-- A level of use that a plan's window reached.
-- thread: thread_key
-- is_replaced: thread_key in (select key from held_threads)
select key, ts, project, 0::bigint as weight, ts as born_at, thread_key, name, plan, window_s, used_pct, resets_at, is_named
from raw.rate_limits
join shared_paths on logged is not distinct from path
