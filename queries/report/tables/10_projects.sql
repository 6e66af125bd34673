-- section: Who did the work
-- title: Projects
-- about: Worktrees and subfolders count toward their repository.
-- opens: project
-- reads: logs
with runs as (
    select
        project,
        count(*) as dispatches,
        100.0 * count(*) filter (outcome = 'ok') / nullif(count(*) filter (outcome in ('ok', 'failed')), 0) as success_pct
    from window_dispatches
    group by project
),
money as (
    select
        project,
        nullif(count(distinct session_id) filter (not is_run and agent = 'lead'), 0) as sessions,
        sum(cost_usd) as spend_usd,
        sum(api_equivalent_usd) as api_equivalent_usd,
        unpriced_pct(is_unpriced) as unpriced_pct,
        bool_or(lacks_dollars) as is_lower_bound
    from window_usage
    group by project
)
select
    coalesce(runs.project, money.project, '(not placed)') as project,
    sessions, coalesce(dispatches, 0) as dispatches, success_pct, spend_usd, api_equivalent_usd, unpriced_pct, is_lower_bound
from runs
full join money on runs.project is not distinct from money.project
where getvariable('scope') is null
order by greatest(spend_usd, api_equivalent_usd) desc nulls last, dispatches desc, project
