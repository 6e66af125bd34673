-- When each source begins. Before that, a day without rows is unknown rather than idle.
select
    (select min(ts) from raw.yakos_events) as yakos,
    (select min(ts) from raw.responses) as transcripts
