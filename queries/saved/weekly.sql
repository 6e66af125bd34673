-- Dispatches, success rate and money for each ISO week.
select
    strftime(ts, '%G-W%V') as week,
    count(*) as dispatches,
    round(100 * count(*) filter (outcome = 'ok') / nullif(count(*) filter (outcome in ('ok', 'failed')), 0), 1) as ok_pct,
    count(distinct agent) as agents,
    round(sum(cost_usd), 2) as cost_usd,
    round(sum(api_equivalent_usd), 2) as api_equivalent_usd
from window_dispatches
group by week
order by week
