-- What the work on each git branch cost, subagents included.
-- empty: No transcript in the window names a branch.
-- sums: dollars
select
    branch,
    string_agg(distinct short_name(project), ', ' order by short_name(project)) as projects,
    count(distinct session_id) as sessions,
    min(ts)::date as first_day,
    max(ts)::date as last_day,
    round(sum(cost_usd), 2) as cost_usd,
    round(sum(api_equivalent_usd), 2) as api_equivalent_usd,
    bool_or(lacks_dollars) as is_lower_bound
from window_usage
where branch is not null
group by branch
order by greatest(sum(cost_usd), sum(api_equivalent_usd)) desc nulls last, branch
