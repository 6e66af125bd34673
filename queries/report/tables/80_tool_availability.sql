-- section: Tools
-- title: Availability and latency
-- about: From the probes that `audit tools --probe` stored in this period; a tool counts as available when it answered, even if degraded, and its last probe may be older than the period.
with stored as (
    select *, in_window(ts) as is_in_period
    from probes
    where in_scope(project)
        and status <> 'unknown'
        and ts < getvariable('until')
),
by_tool as (
    select
        project,
        tool,
        count(*) filter (is_in_period) as probes,
        round(100 * avg((status <> 'unreachable')::int) filter (is_in_period), 1) as available_pct,
        count(*) filter (is_in_period and status = 'degraded') as degraded,
        round(median(latency_ms) filter (is_in_period)) as median_ms,
        round(max(latency_ms) filter (is_in_period)) as slowest_ms,
        last(status order by ts, list_position(['healthy', 'degraded', 'unreachable'], status)) as last_status,
        max(ts) as last_probe_at,
        greatest(epoch(getvariable('now')) - epoch(max(ts)), 0) / 3600 as age_h
    from stored
    group by project, tool
)
select
    case when getvariable('scope') is null then format('{} ({})', tool, short_name(project)) else tool end as tool,
    * exclude (project, tool, age_h),
    case
        when age_h < 1 then 'under an hour'
        when age_h < 48 then counted(floor(age_h), 'hour')
        else counted(floor(age_h / 24), 'day')
    end as last_probe_age
from by_tool
order by available_pct nulls last, 1
