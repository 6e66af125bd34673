-- section: The team
-- title: By person
-- about: In order of name. It shows whom a change to the shared setup would reach, and says nothing of how well anyone works.
-- opens: person
-- reads: logs
with money as (
    select
        person,
        count(distinct session_id) as sessions,
        sum(api_equivalent_usd) as api_equivalent_usd,
        sum(api_equivalent_usd) filter (cause = 'start') as start_usd,
        sum(api_equivalent_usd) filter (cause = 'tool-result') as tool_results_usd,
        sum(api_equivalent_usd) filter (cause = 'rebuild') as rebuilds_usd,
        sum(api_equivalent_usd) filter (cause not in ('start', 'tool-result', 'rebuild')) as other_usd
    from window_ledger
    where person is not null
    group by person
),
gaps as (
    select person, unpriced_pct(is_unpriced) as unpriced_pct, bool_or(lacks_dollars) as is_lower_bound
    from window_usage
    where person is not null and not is_run
    group by person
),
time as (
    select person, sum(seconds) as working_s, sum(seconds) filter (activity = 'approval') as approval_s
    from window_time_ledger
    where person is not null
    group by person
)
from (select person, max(shared_at) as last_shared_at from shares group by person)
left join money using (person)
left join gaps using (person)
left join time using (person)
order by person
