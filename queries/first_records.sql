-- When each kind of source begins. Before that, no rows means unknown rather than idle.
select
    least((select min(ts) from raw.yakos_events), (select min(ts) from raw.hook_events)) as yakos,
    (select min(started_at) from raw.threads) as transcripts
