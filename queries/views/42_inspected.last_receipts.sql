-- One row per lifecycle skill of each project that has receipts, with the skill's last receipt in the file.
--
-- expected_sprint: The number of the sprint that the receipt should name.
-- verdict: current, stale or absent; unknown when the plan names no sprint to compare with.
with skills (skill, skill_order) as (
    values ('start-sprint', 1), ('close-sprint', 2), ('update-agent-os', 3), ('check-agent-os', 4)
),
expected as (
    -- The current sprint is never closed yet, so close-sprint answers for the one before.
    select
        *,
        case
            when skill = 'close-sprint' then coalesce(completed_sprint, current_sprint - 1)
            else current_sprint
        end as expected_sprint
    from inspected.receipt_files
    cross join skills
),
last_lines as (
    from inspected.sprint_receipts
    where position is not null
    qualify row_number() over (partition by project, skill order by position desc) = 1
)
select
    project, skill, skill_order, file, line, ts, timestamp_text, sprint, sprint_number, current_sprint, expected_sprint,
    case
        when line is null then 'absent'
        when expected_sprint is null then 'unknown'
        when sprint_number = expected_sprint or sprint_number = current_sprint then 'current'
        else 'stale'
    end as verdict
from expected
left join last_lines using (project, skill)
