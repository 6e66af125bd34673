-- The table of receipts in the install and receipts reports.
select
    skill,
    coalesce(strftime(ts at time zone 'UTC', '%Y-%m-%dT%H:%M:%SZ'), timestamp_text) as timestamp_text,
    'S' || sprint_number as sprint,
    verdict
from inspected.last_receipts
where project = $1
order by skill_order
