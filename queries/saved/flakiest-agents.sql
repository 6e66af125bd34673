-- Agents that fail, by how often a run ends differently from the one before.
-- empty: No agent both failed and succeeded in the window.
with runs as (
    select
        agent,
        outcome,
        lag(outcome) over (partition by project, agent order by ts, log_order) as outcome_before
    from window_dispatches
    where outcome in ('ok', 'failed')
)
select
    agent,
    count(*) as runs,
    count(*) filter (outcome = 'failed') as failed,
    round(100 * failed / count(*), 1) as failed_pct,
    count(*) filter (outcome <> outcome_before) as flips,
    round(100 * flips / nullif(count(outcome_before), 0), 1) as flips_pct
from runs
group by agent
having failed > 0
order by flips_pct desc nulls last, failed desc, agent
