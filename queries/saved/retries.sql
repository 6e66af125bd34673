-- How often an agent was run again within an hour of failing, and whether that worked.
-- empty: No dispatch failed in the window.
with runs as (
    select
        agent,
        outcome,
        lead(outcome) over in_order as next_outcome,
        epoch(lead(coalesce(started_at, ts)) over in_order) - epoch(ts) as wait_s
    from window_dispatches
    where outcome in ('ok', 'failed')
    window in_order as (partition by project, agent order by ts, log_order)
),
failures as (
    -- A run that began before the failure ended is parallel work, not a retry.
    select *, wait_s between 0 and 3600 as was_retried
    from runs
    where outcome = 'failed'
)
select
    agent,
    count(*) as failures,
    count(*) filter (was_retried) as retried,
    count(*) filter (was_retried and next_outcome = 'ok') as retry_worked,
    round(median(wait_s) filter (was_retried), 1) as median_wait_s
from failures
group by agent
order by failures desc, agent
