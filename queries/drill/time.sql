-- reads: logs
-- All time of the window's ledger, summed as the money of calls.sql is. Each wait for approval has its own start.
select
    listed.session_id,
    coalesce(project, '(not placed)') as project, person, source, coalesce(agent, '(unknown)') as agent, branch, ts::date::varchar as day,
    if(listed.session_id is null, null, turn) as turn,
    if(is_whole, dispatch_id, null) as dispatch_id,
    if(is_whole, call_id, null) as call_id,
    activity_name as activity, item_name as item,
    min(ts) filter (is_whole and activity = 'approval') as waited_at,
    sum(seconds) as time_s
from window_activities
left join window_listed_sessions as listed using (session_id)
group by all
order by session_id, min(ts), call_id, activity, item, time_s
