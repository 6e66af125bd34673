-- When each kind of source begins. Before that, no rows means unknown rather than idle.
select
    case when in_source('yakos') then least((select min(ts) from raw.yakos_events), (select min(ts) from raw.hook_events)) end as yakos,
    (select min(started_at) from raw.threads where in_source(source)) as transcripts
