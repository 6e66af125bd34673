-- The table of receipts in the install and receipts reports.
select skill, timestamp_text, 'S' || sprint_number as sprint, verdict
from inspected.last_receipts
where project = $1
order by skill_order
