-- The agents' definitions that can be edited, in order of precedence. The user's own have no project.
select project, names, file
from agents
where origin in ('project', 'user')
order by origin, file
