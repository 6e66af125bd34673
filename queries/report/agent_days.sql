-- Each agent's runs, failures and money per day, from eight weeks before the window to its end. A
-- lead's run is a session.
with periods as (from periods() where period <> 'week'),
marks as (
    select ts, agent, 1 as dispatches, (outcome = 'failed')::int as failures
    from dispatches_in_scope
    union all by name
    select ts, agent, cost_usd, api_equivalent_usd, hash(coalesce(dispatch_id, session_id)) as run
    from usage_in_scope
)
select
    min(ts)::date::varchar as day,
    coalesce(period, 'earlier') as period,
    coalesce(agent, '(unknown)') as agent,
    coalesce(sum(dispatches), 0)::double as dispatches,
    coalesce(sum(failures), 0)::double as failures,
    sum(cost_usd) as spend_usd,
    (count(distinct run) filter (cost_usd is not null))::double as spend_runs,
    sum(api_equivalent_usd) as equivalent_usd,
    (count(distinct run) filter (api_equivalent_usd is not null))::double as equivalent_runs
from marks
left join periods on ts >= since and ts < until
where ts < getvariable('until')
    and (period is not null or ts >= getvariable('since') - interval 56 day)
group by ts::date, coalesce(period, 'earlier'), coalesce(agent, '(unknown)')
order by day, agent, period
