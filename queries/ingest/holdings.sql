-- What the store holds. This reads the tables, since the views would cost more than a small ingest.
with dispatch_paths as (
    select path from raw.yakos_events where type in ('dispatch_finished', 'route_refused')
    union all
    select path from raw.open_starts
    union all
    select path from raw.session_dispatches
)
select
    count(*) as dispatches,
    count(*) filter (path is null) as unplaced,
    (select count(*) from raw.responses) as model_calls,
    (select count(*) from raw.tool_uses) as tool_calls,
    (select count(distinct project) from raw.paths) as projects
from dispatch_paths
