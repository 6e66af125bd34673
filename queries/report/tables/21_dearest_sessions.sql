-- section: Where the money went
-- title: Dearest sessions
-- about: The ten sessions with the highest API equivalent inside the window, subagents included.
-- reads: logs
select
    left(session_id, 8) as session,
    case when getvariable('scope') is null then parse_filename(arg_min(project, ts)) end as project,
    any_value(source) as client,
    min(ts) as started_at,
    count(*) as responses,
    count(distinct dispatch_id) as subagents,
    100.0 * coalesce(sum(api_equivalent_usd) filter (agent = 'lead'), 0) / nullif(sum(api_equivalent_usd), 0) as by_lead_pct,
    sum(api_equivalent_usd) as api_equivalent_usd,
    100.0 * sum(api_equivalent_usd) / nullif(sum(sum(api_equivalent_usd)) over (), 0) as of_all_sessions_pct
from window_usage
where source <> 'yakos'
group by session_id
order by sum(api_equivalent_usd) desc nulls last, session_id
limit 10
