-- Adds the sessions that are being linked. This runs before and after, since a thread may move to another session.
insert into changed_sessions
select session_id from raw.thread_owners where thread_key in (from linked)
union
select session_id from raw.session_dispatches where hash(session_id) in (from linked) and session_id is not null
except
from changed_sessions
