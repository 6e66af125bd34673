-- title: Changelog cites a plan section that does not exist
-- severity: err
-- needs: plan_references
-- fix: Correct the number, or restore the section in the plan.
-- private: none
-- section: plan
--
-- A section exists if the plan has its number as a heading, as the label of a list item or table
-- row, or after a section sign anywhere. "Plan §3.1" that leads nowhere is an error. A bare "§3.1"
-- is a warning, since it may mean another document; one that names another is left out.
-- False positives: old entries that cite the plan as it was numbered then.
select
    project,
    '§' || section as subject,
    format('{} cites {}§{}, which the plan does not have', redactable('file', file, shown := parse_filename(file)), if(bool_or(names_plan), 'Plan ', ''), section) as message,
    if(bool_or(names_plan), 'err', 'warn') as severity,
    file,
    min(line) as line,
    list(distinct line order by line) as lines,
    2 as tier,
    ['Correct the reference.', 'Add the section to the plan.'] as options
from inspected.brain_references
anti join (select project, section from inspected.brain_plan_sections) using (project, section)
where project in (from inspected_projects)
group by project, file, section
order by project, file, line, subject
