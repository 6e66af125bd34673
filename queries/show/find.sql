-- The sessions in scope whose id starts with $1, or for `last` the one that was active last.
select session_id, started_at, last_at
from window_session_spans
where starts_with(session_id, $1)
    or $1 = 'last' and session_id in (select session_id from raw.thread_owners semi join (from raw.responses where is_total is not true) using (thread_key))
order by session_id = $1 desc, last_at desc, session_id
limit if($1 = 'last', 1, 6)
