-- What the store holds from each source, in all projects and times.
with files as (
    select
        format as source,
        count(*) as files_read,
        sum(rejected) as rejected,
        sum(passed_over) as passed_over,
        sum(without_usage) as without_usage,
        arg_max(client_version, last_at) as client_version
    from sources
    group by format
),
records as (
    select source, 'session' as kind, last_at as ts, project, false as is_lower_bound from sessions
    union all
    select source, 'model call', ts, project, is_lower_bound from model_calls
    union all
    select source, 'tool call', ts, project, false from tool_calls
    union all
    select source, 'dispatch', ts, project, is_lower_bound and not is_subagent from dispatches
    union all
    select source, 'receipt', ts, project, false from receipts
),
held as (
    select
        source,
        count(*) filter (kind = 'session') as sessions,
        count(*) filter (kind = 'model call') as model_calls,
        count(*) filter (kind = 'tool call') as tool_calls,
        count(*) filter (kind = 'dispatch') as dispatches,
        count(*) filter (kind = 'receipt') as receipts,
        count(*) filter (kind = 'session' and project is null) as sessions_without_project,
        count(*) filter (is_lower_bound) as lower_bounds,
        max(ts) as latest_at,
        arg_max_null(project, ts) as latest_project
    from records
    group by source
)
select
    source,
    coalesce(files_read, 0)::bigint as files_read,
    coalesce(rejected, 0)::bigint as rejected,
    coalesce(passed_over, 0)::bigint as passed_over,
    coalesce(without_usage, 0)::bigint as without_usage,
    coalesce(sessions, 0)::bigint as sessions,
    coalesce(model_calls, 0)::bigint as model_calls,
    coalesce(tool_calls, 0)::bigint as tool_calls,
    coalesce(dispatches, 0)::bigint as dispatches,
    coalesce(receipts, 0)::bigint as receipts,
    coalesce(sessions_without_project, 0)::bigint as sessions_without_project,
    coalesce(lower_bounds, 0)::bigint as lower_bounds,
    client_version, latest_at, latest_project
from files
full join held using (source)
