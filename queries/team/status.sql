-- Who has shared, and whose work may be missing: three days allow for a weekend.
select
    person,
    max(shared_at) as shared_at,
    coalesce(max(shared_at) < least(getvariable('until'), getvariable('now')) - interval 3 day, false) as is_late,
    count(problem) > 0 as is_left_out
from shares
group by person
order by person
