-- title: Dispatched by a name that does not exist
-- severity: warn
-- needs: session-dispatches
-- fix: Define the agent in .claude/agents, or correct its name in the lead's instructions.
--
-- The runtime answered that it has no agent of that name. The lead then usually falls back on a
-- general agent, or does the work itself, and nobody notices.
-- False positives: an agent that was added after the session had started.
select
    project,
    agent as subject,
    format('{} is no agent that the runtime knows, yet it was dispatched {}, last on {}', agent, case when count(*) = 1 then 'once' else count(*) || ' times' end, short_day(max(ts))) as message,
    arg_max(file, ts) as file,
    arg_max(line, ts) as line,
    count(*) as dispatches
from window_dispatches
where source <> 'yakos'
    and outcome = 'failed'
    and regexp_matches(error, '^(Agent type .* not found|unknown agent_type)')
group by project, agent
order by dispatches desc, project, agent
