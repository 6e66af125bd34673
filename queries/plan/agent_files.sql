-- The agents' definitions that can be edited, in order of precedence. The user's own have no project.
select project, agent, names, file, nullif(model, 'inherit') as model
from agents
where origin in ('project', 'user')
order by origin, file
