-- title: Findings over time
-- kind: stacked
-- section: Findings
-- units: Findings of each run, by the last day of its window
-- window: history
-- about: Findings by severity in the last twelve comparable reports or audits.
-- empty: No audit has run for this scope yet
--
-- Runs are comparable when they have the same scope, audits and length of window. The model is the
-- latest run whose length is nearest to this window's. Ignored findings are left out. A run on one source is not recorded.
with candidates as (
    select *, round((epoch(until) - epoch(since)) / 86400) as days, (until - interval 1 microsecond)::date as day
    from runs
    where project is not distinct from getvariable('scope') and until <= getvariable('until') and has_all_sources()
),
model as (
    select days, audits
    from candidates
    order by
        abs(days - round((epoch(getvariable('until')) - epoch(getvariable('since'))) / 86400)),
        until desc, len(audits) desc, ran_at desc
    limit 1
),
comparable as (
    select day, arg_max(run_id, (ran_at, run_id)) as run_id
    from candidates
    join model using (days, audits)
    group by day
    order by day desc
    limit 12
)
select
    short_day(day) as last_day,
    severity,
    count(rule) as findings
from comparable
cross join (values ('err'), ('warn'), ('info')) as severities(severity)
left join (from findings where ignored_because is null) using (run_id, severity)
group by day, severity
order by day, severity
