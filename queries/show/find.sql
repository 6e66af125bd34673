-- The sessions in scope whose id starts with $1, or for `last` the one that was active last.
select session_id, label, started_at, last_at
from window_sessions
where $1 = 'last' and model_calls > 0 or starts_with(session_id, $1)
order by session_id = $1 desc, last_at desc, session_id
limit if($1 = 'last', 1, 6)
