-- Adds the sessions whose calls follow one of these, or are followed by one. The old steps name calls that are gone.
insert into profiled_threads
with own_calls as materialized (
    select key, previous_key from raw.responses semi join profiled_threads using (thread_key)
    union all
    select key, null from raw.steps semi join profiled_threads using (session_key)
),
linked as (
    select thread_key from raw.responses where key in (select previous_key from own_calls)
    union all
    select thread_key from raw.responses where previous_key in (select key from own_calls)
)
select session_id, md5_number_lower(session_id), thread_key, turn
from raw.thread_owners
where session_id in (select session_id from raw.thread_owners semi join linked using (thread_key) anti join profiled_threads using (thread_key))
