-- reads: logs
-- The window's dispatches. Up to 10,000 have a row each: those that went wrong, and then the latest. The rest are summed.
-- One that `is_in_session` has its calls in calls.sql, and so its API equivalent too. A subagent that worked in the window
-- and ended after it has a row for its session's view, and counts as no dispatch.
with dispatched as not materialized (
    select
        dispatch_id, session_id,
        coalesce(project, '(not placed)') as project, person, source, coalesce(agent, '(unknown)') as agent, branch, ts,
        {went_wrong: outcome is distinct from 'ok', ts: ts, log_order: coalesce(log_order, 0)} as rank,
        runtime, coalesce(model, '(unnamed)') as model, outcome, is_subagent,
        is_subagent or has_all_sources() and dispatch_id in (select dispatch_id from raw.headless_runs where has_transcript) as is_in_session,
        lacks_transcript, in_window(ts)::bigint as dispatches, cost_usd as spend_usd, api_equivalent_usd as all_usd,
        coalesce(started_at, ts) as started_at, finished_at, duration_s, exit_code, error, file, line
    from dispatches_in_scope
    where in_session(session_id) and (in_window(ts) or is_subagent and dispatch_id in (select dispatch_id from window_steps))
),
-- Finding where the list ends is quicker than sorting a fleet's whole rows.
last_listed as (select min(rank) as last_rank from (select rank from dispatched order by rank desc limit 10000)),
listed as (from dispatched where rank >= (from last_listed)),
summed as (
    select
        project, person, source, agent, branch, runtime, model, outcome, is_subagent, is_in_session, lacks_transcript,
        sum(dispatches)::bigint as dispatches, sum(spend_usd) as spend_usd, sum(all_usd) as all_usd, min(ts) as ts
    from dispatched
    where rank < (from last_listed)
    group by project, person, source, agent, branch, runtime, model, outcome, is_subagent, is_in_session, lacks_transcript, ts::date
)
select * exclude (ts, rank) replace (clipped(string_split(trim(error, ' ' || chr(10)), chr(10))[-1], 160) as error), ts::date::varchar as day
from (from listed union all by name from summed)
order by coalesce(started_at, ts), dispatch_id, agent, all_usd, spend_usd
