-- When each kind of source begins. Before that, no rows means unknown rather than idle.
with fleet as (
    select 'yakos' as source, least((select min(ts) from raw.yakos_events), (select min(ts) from raw.hook_events)) as first_at
)
select
    (select first_at from fleet where in_source(source)) as yakos,
    (select min(started_at) from raw.threads where in_source(source)) as transcripts
