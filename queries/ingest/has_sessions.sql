-- Whether the store has anything to link, or anything that was linked.
select exists (
    select 1 from raw.threads
    union all select 1 from raw.hook_events
    union all select 1 from raw.thread_owners
    union all select 1 from raw.session_dispatches
    union all select 1 from raw.headless_runs
)
