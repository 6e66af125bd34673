-- A call is credited to the earliest transcript, and to a lead before a child.
-- Within its thread, the highest revision says what it was.
with copies as (
    select *, min(ts) over in_thread as first_at, min(file_born_at) over in_thread as thread_born_at
    from rivals
    window in_thread as (partition by key, thread_key)
)
select * exclude (first_at, thread_born_at) replace (
    coalesce(response_key, max(response_key) over same_call) as response_key
)
from copies
window same_call as (partition by key)
qualify row_number() over (
    partition by key order by in_child, first_at, thread_born_at, thread_key, id_hash is null, revision desc, ts, file_born_at, line
) = 1
