-- The 20 sessions with the highest API equivalent, and the lead's own share of each.
-- empty: No session in the window has a price.
-- sums: dollars
select
    date_trunc('second', started_at) as started_at,
    short_name(project) as project,
    dispatches,
    round(api_equivalent_usd, 2) as api_equivalent_usd,
    round(100 * lead_api_equivalent_usd / api_equivalent_usd, 1) as lead_pct,
    session_id,
    label,
    is_lower_bound
from window_sessions
where api_equivalent_usd > 0
order by window_sessions.api_equivalent_usd desc, session_id
limit 20
