-- title: Canonical agent is not installed
-- severity: err
-- needs: agent_folder
-- fix: Run `/update-agent-os` to install missing canonical agents.
-- private: none
-- section: roster
--
-- Phase 4a. The orchestrator routes work to agents by name, so each needs its file in ~/.claude/agents.
-- The roster is the manifest's list of agents, else the fourteen of the published procedure.
-- False positives: without a manifest, a release whose roster is not those fourteen.
select
    project,
    agent as subject,
    format('{}.md is missing', agent)
        || coalesce('; the stale name ' || former_names[1] || '.md is there instead', '') as message,
    file,
    former_names as installed_as
from inspected.install_agents
where project in (from inspected_projects)
    and in_roster
    and not is_present
order by project, agent
