-- title: Agent by runtime
-- kind: heatmap
-- section: Who did the work
-- for: fleets
-- units: Dispatches
-- about: How often each agent ran on each runtime.
-- reads: logs
-- empty: No dispatches in this window
select runtime, agent, count(*) as dispatches
from window_dispatches
group by runtime, agent
order by sum(count(*)) over (partition by agent) desc, agent, dispatches desc, runtime
