-- title: Specialist does not work in its own worktree
-- severity: err
-- needs: agent_folder, agent_files, specialists
-- fix: Run `/update-agent-os` to sync with canonical.
-- private: none
-- section: isolation
--
-- Phase 4d. Specialists run side by side, and without isolation they edit the same checkout. A specialist
-- is an agent whose Sign-Off Protocol section has the fields Track and Completed, fenced or not.
-- False positives: an agent that signs off like a specialist but changes no files.
select
    project,
    agent as subject,
    format('{} is a specialist without isolation: worktree', agent) as message,
    case when not in_roster then 'Add `isolation: worktree`; the updater does not manage this agent.' end as fix,
    file,
    isolation
from inspected.install_agents
where project in (from inspected_projects)
    and is_specialist
    and isolation is distinct from 'worktree'
order by project, agent
