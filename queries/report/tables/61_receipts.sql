-- section: Installation
-- title: Receipts by sprint
-- audit: receipts
-- about: How often each lifecycle skill ran to its end, in each project's last eight sprints.
select
    short_name(receipt.project) as project,
    coalesce('S' || sprint_number, 'unknown') as sprint,
    min(ts) as first_receipt_at,
    count(*) filter (skill = 'start-sprint') as "start-sprint",
    count(*) filter (skill = 'close-sprint') as "close-sprint",
    count(*) filter (skill = 'update-agent-os') as "update-agent-os",
    count(*) filter (skill = 'check-agent-os') as "check-agent-os",
    count(*) filter (skill not in ('start-sprint', 'close-sprint', 'update-agent-os', 'check-agent-os')) as other_skills
from inspected.sprint_receipts as receipt
where receipt.project in (from inspected_projects)
    and position is null
    and (ts is null or ts < getvariable('until'))
group by receipt.project, sprint_number
qualify sprint_number is null
    or row_number() over (partition by receipt.project order by sprint_number desc nulls last) <= 8
order by receipt.project, sprint_number desc nulls last
