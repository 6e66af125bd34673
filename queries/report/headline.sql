-- The headline numbers for the window, the period before and each of eight weeks.
-- `is true` keeps DuckDB from sorting every row in order to join it to ten periods.
with periods as (from periods()),
runs as (
    select
        period, week,
        count(*) as dispatches,
        count(*) filter (outcome in ('ok', 'failed')) as judged,
        count(*) filter (outcome = 'failed') as failed_dispatches,
        100.0 * count(*) filter (outcome = 'ok') / nullif(judged, 0) as success_pct,
        quantile_cont(duration_s, 0.5) as p50_s,
        quantile_cont(duration_s, 0.95) as p95_s,
        count(*) filter (not is_subagent) as yakos_dispatches,
        count(*) filter (lacks_transcript) as missing_children
    from dispatches_in_scope
    join periods on (ts >= since and ts < until) is true
    group by period, week
),
money as (
    select
        period, week,
        sum(cost_usd) as spend_usd,
        sum(api_equivalent_usd) as equivalent_usd,
        count(*) filter (is_run) as yakos_runs,
        count(cost_usd) as billed_runs,
        count(api_equivalent_usd) filter (is_run) as equivalent_runs,
        count(*) filter (not is_run) as responses,
        count(*) filter (not is_run and not is_unpriced) as priced_responses,
        count(*) filter (not is_run and is_lower_bound) as placeholders,
        nullif(count(distinct session_id) filter (not is_run and agent = 'lead'), 0) as sessions,
        100.0 * sum(api_equivalent_usd) filter (agent = 'lead')
            / nullif(sum(api_equivalent_usd) filter (not is_run), 0) as lead_share_pct,
        100.0 * sum(cache_read_tokens)
            / nullif(sum(coalesce(input_tokens, 0) + cache_read_tokens + coalesce(cache_write_tokens, 0)), 0) as cache_hit_pct
    from usage_in_scope
    join periods on (ts >= since and ts < until) is true
    group by period, week
),
by_turn as (
    select period, week, sum(api_equivalent_usd) as usd
    from model_calls
    join periods on (ts >= since and ts < until) is true
    where in_scope(project) and in_source(source) and turn is not null
    group by period, week, session_id, turn
),
turns as (
    select
        period, week, count(*) as turns, sum(usd) / turns as usd_per_turn,
        round(100 * list_sum(list_reverse_sort(list(usd))[:turns // 10]) / nullif(sum(usd), 0)) as top_tenth_pct
    from by_turn
    group by period, week
)
select periods.*, runs.* exclude (period, week), money.* exclude (period, week), turns.* exclude (period, week)
from periods
left join runs on runs.period = periods.period and runs.week is not distinct from periods.week
left join money on money.period = periods.period and money.week is not distinct from periods.week
left join turns on turns.period = periods.period and turns.week is not distinct from periods.week
order by periods.period, periods.week
