-- Whether there are runs of yakOS to match with sessions, or matches to undo.
select
    exists (select key from raw.yakos_events)
    and exists (select key from raw.threads union all select key from raw.hook_events)
    or exists (select dispatch_key from raw.headless_runs)
