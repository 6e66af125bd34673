-- What each pull request cost: all work on its branch, or on the main branch only the sessions that name it.
-- empty: No session in the window opened a pull request, or was linked to one.
-- sums: dollars
with linked as (
    select
        parse_filename(project) as folder, branch, if(branch in ('main', 'master', 'HEAD') or branch is null, session_id, null) as only_session,
        list_sort(list_distinct(flatten(list(pull_requests)))) as pull_requests
    from sessions
    where in_scope(project) and pull_requests is not null
    group by all
)
select
    pull_requests, linked.branch, folder as project, count(distinct session_id) as sessions,
    round(sum(cost_usd), 2) as cost_usd, round(sum(api_equivalent_usd), 2) as api_equivalent_usd
from window_usage as used
join linked on linked.branch is not distinct from used.branch and folder = parse_filename(used.project)
where coalesce(only_session = session_id, true)
group by all
order by greatest(sum(cost_usd), sum(api_equivalent_usd)) desc nulls last, pull_requests
