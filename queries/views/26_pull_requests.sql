-- One row per pull request and the work that belongs to it: a branch for a time, or a session's work on no branch of its own.
--
-- project: The project that the work was logged in.
-- repository: The project's git remote as host/owner/name, else its root commit.
-- number: The pull request's number.
-- branch: Its branch; NULL for a session's work on the main branch or on none.
-- session_id: The session that opened it or was linked to it; NULL where there is a branch.
-- origin: git if a checkout's history shows the merge, else log.
-- since: Earlier work on a branch of this name does not belong to it; NULL without a branch.
-- until: Nor does later work; NULL if no end is known.
-- merged_at: When it was merged; NULL unless origin is git.
with merges as (
    select project, repository, coalesce(repository, project) as home, number, branch, min(ts) as merged_at, min(first_commit_at) as first_commit_at
    from raw.merged_branches
    join raw.paths using (path)
    group by all
),
-- A name may be used again, so a merge takes only the work since the last one, and none long before its first commit.
merged as materialized (
    select *, greatest(first_commit_at - interval 720 hours, max(merged_at) over earlier + interval 1 microsecond) as since
    from merges
    window earlier as (partition by home, branch order by merged_at range between unbounded preceding and current row exclude group)
),
names as materialized (
    select key, thread_key, ts, path, try_cast(name as bigint) as number from raw.session_names where kind = 'pull-request' and number is not null
),
-- The command that opens a pull request may also change the branch, so the calls before and after it must agree.
named_branches as (
    select
        names.key,
        arg_max_null(branch, calls.ts) filter (calls.ts <= names.ts) as before,
        arg_min(branch, calls.ts) filter (calls.ts > names.ts) as after
    from names
    join raw.responses as calls using (thread_key)
    group by names.key
),
named as (
    select
        project, repository, coalesce(repository, project) as home, number, ts, session_id,
        if(before = coalesce(after, before), raw.side_branch(before), null) as branch
    from names
    left join named_branches using (key)
    join raw.thread_owners using (thread_key)
    left join raw.paths using (path)
)
select project, repository, number, branch, null::varchar as session_id, 'git' as origin, since, merged_at as until, merged_at
from merged
union all
-- Git knows better which branch a number belongs to, and which number a branch had at the time.
select
    named.project, named.repository, named.number, named.branch, if(named.branch is null, session_id, null) as only_session, 'log',
    if(named.branch is null, null, greatest(min(ts) - interval 720 hours, max(merged_at) filter (merged_at < ts) + interval 1 microsecond)),
    min(since) filter (since > ts) - interval 1 microsecond,
    null
from named
left join merged on merged.home = named.home and (merged.branch = named.branch or merged.number = named.number)
group by named.project, named.repository, named.number, named.branch, only_session
having named.branch is null or not coalesce(bool_or(merged.number = named.number or ts between since and merged_at), false)
