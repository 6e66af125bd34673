-- The threads of the next changed sessions: as many as have about $1 calls, by the store's average.
-- A session without threads still has old rows to be removed.
create or replace temp table profiled_threads as
select session_id, md5_number_lower(session_id) as session_key, thread_key, turn as owners_turn
from sessions_left
left join raw.thread_owners using (session_id)
where session_id is not null
qualify rank() over (order by session_id) <= 1 + $1 * (select count(*) from raw.thread_owners) / (select count(*) + 1 from raw.responses)
