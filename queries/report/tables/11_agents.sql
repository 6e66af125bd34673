-- section: Who did the work
-- title: Agents
-- about: The lead is the session that you talk to. Success is of the runs that ended ok or failed.
-- opens: agent
-- reads: logs
with runs as (
    select
        agent,
        count(*) as dispatches,
        count(*) filter (outcome = 'failed') as failed,
        100.0 * count(*) filter (outcome = 'ok') / nullif(count(*) filter (outcome in ('ok', 'failed')), 0) as success_pct,
        quantile_cont(duration_s, 0.5) as p50_s,
        quantile_cont(duration_s, 0.95) as p95_s,
        count(coalesce(cost_usd, api_equivalent_usd)) as priced
    from window_dispatches
    group by agent
),
money as (
    select
        agent,
        list_sum([sum(input_tokens), sum(output_tokens), sum(cache_read_tokens), sum(cache_write_tokens)]) as tokens,
        sum(cost_usd) as spend_usd,
        sum(api_equivalent_usd) as api_equivalent_usd,
        unpriced_pct(is_unpriced) as unpriced_pct,
        bool_or(lacks_dollars) as is_lower_bound
    from window_usage
    group by agent
)
select
    coalesce(runs.agent, money.agent, '(unknown)') as agent,
    dispatches, failed, success_pct, p50_s, p95_s, tokens, spend_usd, api_equivalent_usd,
    unpriced_pct, is_lower_bound, priced as runs_priced
from runs
full join money on runs.agent is not distinct from money.agent
order by greatest(spend_usd, api_equivalent_usd) desc nulls last, dispatches desc, agent
