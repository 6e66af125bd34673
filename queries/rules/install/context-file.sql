-- title: Plan or tracks file is missing or empty
-- severity: err
-- needs: context_files
-- fix: These files must be authored at sprint kickoff. Run `/start-sprint` to initialize them.
-- private: none
-- section: context
--
-- Phase 6. Every session starts from docs/context/plan.md and docs/context/tracks.md. White space alone
-- counts as empty.
-- False positives: a checkout in which docs/context is ignored by git, as in CI.
select project, path as subject, format('{} is {}', path, state) as message, file, state
from inspected.install_files
where project in (from inspected_projects)
    and path in ('docs/context/plan.md', 'docs/context/tracks.md')
    and state != 'present'
order by project, path
