-- The agents that the install report enumerates.
select agent, in_roster, is_present, is_examined, coalesce(is_specialist, false) as is_specialist, model
from inspected.install_agents
where project = $1
order by agent
