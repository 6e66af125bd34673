-- What must be linked again: the touched keys that alter links, and all that is tied to them. A key is a thread's, a tool
-- call's, or the hash of a session's id. Ties cross sessions where a fork repeats a call, or a call resumes a child.
create or replace temp table linked as
with recursive ties(one, other) as materialized (
    select key, unnest([hash(session_id), parent_key, launch_key]) from raw.threads
    union all
    select key, unnest([thread_key, id_hash]) from raw.tool_uses where launched_agent is not null or kind = 'skill'
    union all
    select key, child_key from raw.tool_results where child_key is not null
    union all
    select launch_key, thread_key from raw.endings where launch_key is not null
),
altered as (
    select key from touched where alters_links
),
reached(key) as (
    -- A thread may have left the session or the call that it was tied to.
    from (
        from altered
        union
        select hash(session_id) from raw.thread_owners where thread_key in (from altered)
        union
        select hash(session_id) from raw.session_dispatches where thread_key in (from altered)
    )
    union
    select there
    from (select one as here, other as there from ties union all select other, one from ties)
    join reached on reached.key = here
    where there is not null
)
from reached
