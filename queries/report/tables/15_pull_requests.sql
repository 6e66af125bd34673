-- section: Where the money went
-- title: Pull requests
-- about: The ten most expensive branches that have a pull request, with all work on them inside the window.
-- reads: logs
with linked as (
    select branch, list_sort(list_distinct(flatten(list(pull_requests)))) as numbers
    from window_sessions
    where pull_requests is not null and branch not in ('main', 'master', 'HEAD')
    group by branch
)
select
    '#' || array_to_string(numbers, ', #') as pull_request,
    branch,
    count(distinct session_id) as sessions,
    sum(api_equivalent_usd) as api_equivalent_usd,
    unpriced_pct(is_unpriced) as unpriced_pct,
    bool_or(lacks_dollars) as is_lower_bound
from window_usage
join linked using (branch)
group by branch, numbers
order by sum(api_equivalent_usd) desc nulls last, branch
limit 10
