-- The threads of the changed sessions that are not yet profiled, up to about $1 calls. The earliest go first, so that
-- rows of one time lie close together. A session without threads still has old rows to be removed.
create or replace temp table profiled_threads as
with sessions as (
    select session_id, min(ts) as began_at, count(ts) as calls
    from (select distinct session_id from changed_sessions)
    left join raw.thread_owners using (session_id)
    left join raw.responses using (thread_key)
    group by session_id
    qualify sum(calls) over (order by began_at, session_id rows unbounded preceding) - calls < $1
)
select session_id, md5_number_lower(session_id) as session_key, thread_key, turn as owners_turn
from sessions
left join raw.thread_owners using (session_id)
