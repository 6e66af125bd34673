-- What the store holds before an ingest.
select
    exists (
        select key from raw.threads
        union all select key from raw.responses
        union all select key from raw.tool_uses
        union all select key from raw.session_events
        union all select key from raw.tool_results
        union all select key from raw.endings
        union all select key from raw.session_names
        union all select key from raw.start_parts
        union all select key from raw.rate_limits
    ) as has_facts,
    exists (select source_id from raw.sources) as has_sources,
    exists (select key from raw.rejects) as has_rejects,
    exists (from raw.forgotten) as has_forgotten,
    exists (
        select key from raw.responses where output_bytes is null
        union all select key from raw.tool_uses where id_hash is null
    ) as has_old_calls,
    (select coalesce(max(log_order), -1) from raw.hook_events) as last_hook
