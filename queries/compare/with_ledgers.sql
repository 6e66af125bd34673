-- Adds the two metrics that need the ledgers to the rows of sessions.sql, which stand in `units`.
steps as (from raw.context_steps($1::timestamptz, 'infinity'::timestamptz, getvariable('scope'))),
rebuilds as (
    select session_id as unit, sum(rebuild_usd) as usd from steps where pays and coalesce(agent = $3, true) group by session_id
),
money as (
    select session_id as unit, sum(api_equivalent_usd) as usd from model_calls where coalesce(agent = $3, true) group by session_id
),
time as (
    select session_id as unit, sum(seconds) as seconds
    from raw.time_ledger($1::timestamptz, 'infinity'::timestamptz, getvariable('scope'))
    where coalesce(agent = $3 or activity = 'subagent' and item = $3, $3 is null)
    group by session_id
)
select
    units.*,
    if(turns > 0, coalesce(seconds, 0), 0) as seconds_per_turn_top,
    if(seconds is null, 0, turns) as seconds_per_turn_bottom,
    coalesce(rebuilds.usd, 0) as rebuild_share_top,
    coalesce(money.usd, 0) as rebuild_share_bottom
from units
left join rebuilds using (unit)
left join money using (unit)
left join time using (unit)
order by began_us, unit
