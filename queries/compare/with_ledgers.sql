-- Adds the metrics that need the ledgers to the rows of sessions.sql, which stand in `units`.
money as (
    select session_id as unit, sum(api_equivalent_usd) as usd, sum(rebuild_usd) filter (in_scope(project) and ts >= $1::timestamptz) as rebuild_usd
    from raw.priced_steps
    where is_total is not true and coalesce(agent = $3, true)
    group by session_id
),
time as (
    select session_id as unit, sum(seconds) as seconds, sum(seconds) filter (activity = 'approval') as approval_s
    from time_ledger_by_call
    where in_scope(project) and ts >= $1::timestamptz and coalesce(agent = $3 or activity = 'subagent' and item = $3, $3 is null)
    group by session_id
)
select
    units.*,
    if(turns > 0, coalesce(seconds, 0), 0) as seconds_per_turn_top,
    if(seconds is null, 0, turns) as seconds_per_turn_bottom,
    if(turns > 0, coalesce(approval_s, 0), 0) as approval_seconds_per_turn_top,
    seconds_per_turn_bottom as approval_seconds_per_turn_bottom,
    coalesce(rebuild_usd, 0) as rebuild_share_top,
    coalesce(money.usd, 0) as rebuild_share_bottom
from units
left join money using (unit)
left join time using (unit)
order by began_us, unit
