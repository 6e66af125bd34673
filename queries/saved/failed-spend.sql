-- What each agent's failed and killed runs cost in time and money.
-- empty: No dispatch that has a price failed in the window.
-- sums: dollars
select
    agent,
    count(*) as runs,
    round(sum(duration_s) / 60, 1) as minutes,
    count(coalesce(cost_usd, api_equivalent_usd)) as priced_runs,
    round(sum(cost_usd), 2) as cost_usd,
    round(sum(api_equivalent_usd), 2) as api_equivalent_usd
from window_dispatches
where outcome in ('failed', 'killed')
group by agent
order by sum(cost_usd) desc nulls last, sum(api_equivalent_usd) desc nulls last, agent
