-- title: Agent was never dispatched
-- severity: info
-- needs: dispatches, project-agents
-- fix: Remove the agent, or sharpen its description so that the lead picks it.
-- private: none
--
-- An agent that nobody dispatches is dead weight in the lead's context, or is described so that the
-- lead never thinks of it. In-session spawns count as use. An agent answers to its `name`, its `id`
-- and its file's stem. A project is judged only if yakOS, or a client that offers these agents, dispatched in the window.
-- False positives: agents for rare work, such as releases or incidents.
with used as (
    select project, agent, sum(dispatches) as dispatches
    from window_dispatch_counts
    where is_subagent is not true or advice(source, 'agents_folder') is not null
    group by project, agent
),
-- Spelling out the names makes this a hash join.
called as (
    select project, agents.agent, file
    from (select project, agent, file, unnest(names) as name from agents) as agents
    join (select project, lower(regexp_replace(agent, '^yakos:', '')) as name from used) using (project, name)
),
busy_projects as (
    select project, sum(dispatches) as project_dispatches from used group by project
)
select
    project,
    agent as subject,
    format('{} was not dispatched once, among {} in the window', agent, counted(project_dispatches, 'dispatch')) as message,
    file
from agents
join busy_projects using (project)
anti join called using (project, agent, file)
where not is_lead
qualify row_number() over (partition by project, agent order by file) = 1
order by project, agent
