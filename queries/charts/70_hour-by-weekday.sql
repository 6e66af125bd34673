-- title: Hour by weekday
-- kind: heatmap
-- section: Who did the work
-- for: fleets
-- units: Dispatches
-- about: The hours of the week in which agents are busiest.
-- reads: logs
-- empty: No dispatches in this window
--
-- An hour of the week that the logs never covered in this window is NULL, not 0.
with counts as (
    select isodow(ts) as weekday, hour(ts) as hour, count(*) as dispatches
    from window_dispatches
    group by all
),
watched_span as (
    select
        greatest(
            getvariable('since'),
            least((select min(ts) from raw.yakos_events), (select min(ts) from raw.hook_events), (select min(started_at) from raw.threads))
        )::timestamp as first_at,
        least(getvariable('until'), getvariable('now'))::timestamp as last_at
),
week as (
    select date_trunc('hour', first_at) + to_hours(step) as hour_at, hour_at < last_at as is_watched
    from watched_span, range(7 * 24) as steps(step)
    where exists (from counts)
)
select
    hour(hour_at) as hour,
    strftime(hour_at, '%a') as weekday,
    coalesce(dispatches, if(is_watched, 0, null)) as dispatches
from week
left join counts on counts.weekday = isodow(hour_at) and counts.hour = hour(hour_at)
order by isodow(hour_at), hour(hour_at)
