-- title: Durations by agent
-- kind: bar
-- units: Duration of a dispatch
-- combine: highest
-- about: The median and the 95th percentile of each agent's durations.
-- reads: logs
-- empty: No timed dispatches in this window
--
-- It has no section, since the report's table of agents has these figures.
with durations as (
    select
        agent,
        quantile_cont(duration_s, 0.5) as "Median",
        quantile_cont(duration_s, 0.95) as "95th percentile"
    from window_dispatches
    where duration_s is not null
    group by agent
)
select agent, measure, duration_s
from durations unpivot (duration_s for measure in ("Median", "95th percentile"))
order by max(duration_s) over (partition by agent) desc, agent, measure desc
