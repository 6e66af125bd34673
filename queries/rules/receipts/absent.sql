-- title: Lifecycle skill has left no receipt
-- severity: info
-- needs: receipts
-- fix: Run the skill to generate a current receipt.
-- private: none
-- section: last receipts
--
-- Phase 8b. start-sprint, close-sprint, update-agent-os and check-agent-os each append a receipt when they
-- finish. Without one, nothing shows that the skill ever ran to its end in this project.
-- False positives: close-sprint during the first sprint, and update-agent-os, which writes none when nothing needed updating.
select
    project,
    skill as subject,
    format('{} has no receipt', skill) as message,
    case
        when skill = 'close-sprint' then 'Nothing to run now: the skill leaves its receipt when a sprint is closed.'
        else format('Re-run /{} to generate a current receipt.', skill)
    end as fix,
    file
from inspected.last_receipts
where project in (from inspected_projects)
    and verdict = 'absent'
order by project, skill_order
