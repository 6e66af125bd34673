-- Whether anything that is being linked could be a dispatch, or was one.
select exists (
    select key from rooted_threads where kind = 'spawned'
    union all
    select key from raw.tool_uses where (launched_agent is not null or kind = 'skill') and thread_key in (from linked)
    union all
    select key from raw.hook_events where spawned_agent is not null and hash(session_id) in (from linked)
    union all
    select thread_key from raw.session_dispatches where hash(session_id) in (from linked)
)
