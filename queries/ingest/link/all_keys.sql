-- Like tied_keys.sql, for linking everything.
create or replace temp table linked as
select key
from (
    select unnest([key, hash(session_id)]) as key from raw.threads
    union
    select unnest([thread_key, launch_key]) from raw.endings
    union
    select hash(session_id) from raw.hook_events where spawned_agent is not null
    union
    select hash(session_id) from raw.session_dispatches
    union
    select thread_key from raw.thread_owners
)
where key is not null
