-- The facts that an earlier release may have read back in for a forgotten thread.
insert into staged_facts by name
select key, thread_key, ts, path, source_id, false as is_call
from (
    from raw.session_events
    union all by name from raw.session_names
    union all by name from raw.start_parts
    union all by name from raw.rate_limits
    union all by name from raw.endings
)
where thread_key in (from raw.forgotten)
