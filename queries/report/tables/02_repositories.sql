-- section: The team
-- title: By repository
-- about: A project without a known remote goes by its folder's name; `[aliases]` in your config can join it to another.
-- opens: project
-- reads: logs
with money as (
    select
        project,
        count(distinct session_id) as sessions, count(distinct person) as people,
        sum(api_equivalent_usd) as api_equivalent_usd,
        sum(api_equivalent_usd) filter (cause = 'start') as start_usd,
        sum(api_equivalent_usd) filter (cause = 'tool-result') as tool_results_usd,
        sum(api_equivalent_usd) filter (cause = 'rebuild') as rebuilds_usd,
        sum(api_equivalent_usd) filter (cause not in ('start', 'tool-result', 'rebuild')) as other_usd
    from window_ledger
    where person is not null
    group by project
),
gaps as (
    select project, unpriced_pct(is_unpriced) as unpriced_pct, bool_or(lacks_dollars) as is_lower_bound
    from window_usage
    where person is not null and not is_run
    group by project
),
time as (
    select project, sum(seconds) as working_s, sum(seconds) filter (activity = 'approval') as approval_s
    from window_time_ledger
    where person is not null
    group by project
)
from money
left join gaps using (project)
left join time using (project)
order by api_equivalent_usd desc nulls last, project
