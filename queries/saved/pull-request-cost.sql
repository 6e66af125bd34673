-- What each pull request cost: the work on its branch, and on the main branch that of the sessions that name it there.
-- empty: No work in the window belongs to a pull request that the logs or git's history name.
-- sums: dollars
select
    pull_requests, coalesce(min(raw.side_branch(used.branch)), min(used.branch)) as branch, min(parse_filename(used.project)) as project,
    count(distinct session_id) as sessions,
    round(sum(cost_usd), 2) as cost_usd, round(sum(api_equivalent_usd), 2) as api_equivalent_usd
from window_pull_request_usage as used
where pull_requests is not null
group by coalesce(repository, used.project), pull_requests
order by greatest(sum(cost_usd), sum(api_equivalent_usd)) desc nulls last, pull_requests, 3
