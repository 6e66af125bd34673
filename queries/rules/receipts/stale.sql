-- title: Lifecycle skill's last receipt is from another sprint
-- severity: info
-- needs: receipts, sprint
-- fix: Run the skill to generate a current receipt.
-- private: none
-- section: sprint match
--
-- Phase 8b. A skill's last line in the receipts file should name the sprint that docs/context/plan.md calls
-- current. close-sprint may also name the latest completed one, since running it again would close the live sprint.
-- False positives: update-agent-os, which writes no receipt when nothing needed updating.
select
    project,
    skill as subject,
    format(
        'the last receipt of {} is for {}, but the {} sprint is S{}',
        skill,
        coalesce('S' || sprint_number, 'an unknown sprint'),
        if(skill = 'close-sprint', 'latest completed', 'current'),
        expected_sprint
    ) as message,
    case
        when skill = 'close-sprint' then 'Nothing to run now: the skill leaves its receipt when a sprint is closed.'
        else format('Re-run /{} to generate a current receipt.', skill)
    end as fix,
    file,
    line,
    sprint,
    'S' || expected_sprint as expected_sprint,
    ts as written_at
from inspected.last_receipts
where project in (from inspected_projects)
    and verdict = 'stale'
order by project, skill_order
