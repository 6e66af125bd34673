-- The compactions of which the log says who asked for them.
select thread_key, ts, is_manual
from raw.session_events
where kind = 'compaction' and is_manual is not null
order by ts
