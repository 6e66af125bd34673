-- title: Failure timeline
-- kind: scatter
-- section: Who did the work
-- for: fleets
-- units: A dot for each dispatch that went wrong
-- about: When each agent's dispatches failed, or were refused or killed.
-- opens: agent
-- reads: logs
-- empty: No failures in this window
select ts, outcome, agent
from window_dispatches
where outcome in ('failed', 'refused', 'killed')
order by count(*) over (partition by agent) desc, agent, ts
