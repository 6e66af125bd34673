-- The 20 dispatches that cost the most, or would have at API rates.
-- empty: No dispatch in the window has a price.
-- sums: dollars
select
    date_trunc('second', ts) as ts,
    agent,
    model,
    outcome,
    round(cost_usd, 4) as cost_usd,
    round(api_equivalent_usd, 4) as api_equivalent_usd
from window_dispatches
where coalesce(cost_usd, api_equivalent_usd) is not null
order by coalesce(cost_usd, api_equivalent_usd) desc, ts, agent
limit 20
