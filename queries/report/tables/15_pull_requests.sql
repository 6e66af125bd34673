-- section: Where the money went
-- title: Pull requests
-- about: The ten most expensive pull requests, with the work on their branches inside the window.
-- opens: pull_request
-- all: list = 'pull_request'
-- reads: logs
select
    pull_request_name(pull_requests, if(has_several_repositories(), coalesce(repository, project), null)) as pull_request,
    min(raw.side_branch(branch)) as branch,
    count(distinct session_id) as sessions,
    sum(api_equivalent_usd) as api_equivalent_usd,
    unpriced_pct(is_unpriced) as unpriced_pct,
    bool_or(lacks_dollars) as is_lower_bound
from window_pull_request_usage
where pull_requests is not null
group by coalesce(repository, project), pull_requests
order by sum(api_equivalent_usd) desc nulls last, 1, 2
limit 10
