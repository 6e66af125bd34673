-- The rows of `work`, each with the numbers of the pull requests that it belongs to, or NULL. `work` names a table
-- with the columns project, repository, branch, session_id and ts. `pulls` names one with rows of pull_requests.
create or replace macro raw.with_pull_requests(work, pulls := 'pull_requests') as table
with claims as (
    select
        coalesce(repository, project, '') as claimed_home, coalesce(branch, 'session ' || session_id) as claimed,
        list(distinct {number: number, since: coalesce(since, '-infinity'), until: coalesce(until, 'infinity')}) as spans
    from query_table(pulls)
    group by all
)
select
    work.*,
    nullif(list_sort(list_distinct([span.number for span in spans if ts between span.since and span.until])), []) as pull_requests
from query_table(work) as work
left join claims
    on claimed_home = coalesce(repository, project, '')
    and claimed = coalesce(raw.side_branch(branch), 'session ' || session_id)
