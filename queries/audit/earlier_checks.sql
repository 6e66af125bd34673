-- For each rule and coverage, the run to compare with: the one over exactly the period before, else
-- the latest that ended earlier. Lengths are compared to the nearest two hours, which a change of
-- the clocks does not disturb.
select
    rule,
    projects,
    result_id,
    until = getvariable('since') as is_period_before,
    since,
    until,
    ran_at
from raw.runs
join raw.checks using (result_id)
where status in ('pass', 'flagged')
    and until < getvariable('until')
    and abs((epoch(until) - epoch(since)) - (epoch(getvariable('until')) - epoch(getvariable('since')))) <= 7200
qualify row_number() over (
    partition by rule, projects
    order by is_period_before desc, until desc, ran_at desc, runs.rowid desc
) = 1
