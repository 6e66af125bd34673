-- The session, with the time of its turns.
select *, (select sum(seconds) from window_time_ledger) as working_s
from sessions
where in_session(session_id)
