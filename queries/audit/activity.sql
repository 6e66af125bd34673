-- Dispatches and sessions inside and outside the scope and the window. It reads the tables and
-- groups by path first, since every command runs it.
with marks as (
    select 'yakos' as source, path, ts as first_at, ts as last_at, 'dispatch' as kind
    from raw.yakos_events
    where type in ('dispatch_finished', 'route_refused')
    union all
    select 'yakos' as source, path, ts, ts, 'dispatch' from raw.open_starts
    union all
    select source, path, coalesce(finished_at, started_at), coalesce(finished_at, started_at), 'dispatch' from raw.session_dispatches
    union all
    select source, path, started_at, last_at, case when child_id is null then 'session' else 'other' end from raw.threads
    union all
    select 'yakos' as source, path, ts, ts, 'other' from raw.hook_events
),
by_path as (
    select
        path,
        kind,
        count(*) filter (last_at >= getvariable('since') and first_at < getvariable('until')) as in_window,
        max(last_at) as latest
    from marks
    where in_source(source)
    group by path, kind
),
placed as (
    select *, coalesce(in_scope(project), false) as is_ours
    from by_path
    left join raw.paths using (path)
)
select
    coalesce(sum(in_window) filter (is_ours), 0) as inside,
    coalesce(sum(in_window) filter (not is_ours and project is not null and kind = 'dispatch'), 0) as dispatches_elsewhere,
    coalesce(sum(in_window) filter (not is_ours and project is not null and kind = 'session'), 0) as sessions_elsewhere,
    count(distinct project) filter (not is_ours and in_window > 0 and kind <> 'other') as other_projects,
    coalesce(sum(in_window) filter (project is null and kind = 'dispatch'), 0) as unplaced,
    max(latest) filter (is_ours) as latest_in_scope,
    max(latest) as latest_anywhere
from placed
