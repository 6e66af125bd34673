-- Their compactions and hooks whose time is logged.
select
    session_key, thread_key, in_child, coalesce(turn, owners_turn) as turn, path, branch, hook,
    epoch_us(ts) - (least(duration_s, 1e9) * 1e6)::bigint as starts, ts as ends
from raw.session_events
join profiled_threads using (thread_key)
where kind in ('compaction', 'hook') and duration_s > 0
