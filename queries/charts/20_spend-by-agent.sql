-- title: {money} by agent
-- kind: bar
-- units: US dollars
-- about: Money spent by each agent, and beside it the price of its other work at API rates.
-- reads: logs
-- empty: No priced work in this window
--
-- It has no section, since the report's table of agents has these figures.
with totals as (
    select agent, sum(cost_usd) as "Spend", sum(api_equivalent_usd) as "API equivalent"
    from window_usage
    group by agent
    having count(cost_usd) + count(api_equivalent_usd) > 0
)
select agent, measure, usd
from totals unpivot (usd for measure in ("Spend", "API equivalent"))
order by max(usd) over (partition by agent) desc, agent, measure desc
