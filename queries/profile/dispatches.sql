-- Their dispatches that have ended.
select md5_number_lower(session_id) as session_key, agent, thread_key, started_at, finished_at
from raw.session_dispatches
semi join profiled_threads using (session_id)
where finished_at is not null
