-- title: Orchestrator skill is missing or empty
-- severity: err
-- needs: orchestrator
-- fix: Run `/install-agent-scaffold` to install the orchestrator skill.
-- private: none
-- section: orchestrator
--
-- Phase 2. CLAUDE.md sends the lead to claude/skills/orchestrator/SKILL.md to learn how work is routed.
-- The folder has no dot: a copy under .claude does not count.
-- False positives: installations from before the orchestrator skill, which need migrating all the same.
select project, path as subject, format('{} is {}', path, state) as message, file, state
from inspected.install_files
where project in (from inspected_projects)
    and path = 'claude/skills/orchestrator/SKILL.md'
    and state != 'present'
order by project
