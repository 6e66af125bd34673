-- title: Agent cannot use WebFetch
-- severity: err
-- needs: agent_folder, agent_files
-- fix: Run `/update-agent-os` to sync with canonical.
-- private: none
-- section: web access
--
-- Phase 4c. Agent OS expects every agent to be able to read documentation. An agent without a list of
-- tools inherits them all, and disallowedTools wins over tools.
-- False positives: your own agents that are kept offline on purpose; set only_manifest_agents under [install].
with judged as (
    select
        *,
        coalesce(list_contains(disallowed_tools, 'WebFetch'), false) as is_disallowed,
        list_filter(tools, lambda tool: tool in ('*', 'WebFetch') or starts_with(tool, 'WebFetch(')) = [] as is_left_out
    from inspected.install_agents
    where project in (from inspected_projects)
        and is_examined
)
select
    project,
    agent as subject,
    agent || if(is_disallowed, ' has WebFetch in its disallowedTools', ' lacks WebFetch in its tools') as message,
    case
        when is_disallowed then 'Take WebFetch out of `disallowedTools:`.'
        when not in_roster then 'Add WebFetch to `tools:`; the updater does not manage this agent.'
    end as fix,
    file,
    tools
from judged
where is_disallowed
    or is_left_out
order by project, agent
