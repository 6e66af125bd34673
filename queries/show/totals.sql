-- The session, with the time of its turns.
select *, (select sum(seconds) from window_time_ledger) as working_s
from window_sessions
