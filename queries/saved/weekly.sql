-- Dispatches, success rate, money and sessions for each ISO week.
-- empty: Nothing happened in the window.
-- sums: dollars
with dispatched as (
    select
        strftime(ts, '%G-W%V') as week,
        count(*) as dispatches,
        round(100 * count(*) filter (outcome = 'ok') / nullif(count(*) filter (outcome in ('ok', 'failed')), 0), 1) as ok_pct,
        count(distinct agent) as agents
    from window_dispatches
    group by week
),
used as (
    select
        strftime(ts, '%G-W%V') as week,
        round(sum(cost_usd), 2) as cost_usd,
        round(sum(api_equivalent_usd), 2) as api_equivalent_usd,
        count(distinct session_id) filter (agent = 'lead') as sessions,
        bool_or(lacks_dollars) as is_lower_bound
    from window_usage
    group by week
)
select week, coalesce(dispatches, 0) as dispatches, ok_pct, coalesce(agents, 0) as agents, cost_usd, api_equivalent_usd, sessions, is_lower_bound
from dispatched
full join used using (week)
order by week
