-- reads: logs
-- The window's dispatches. Up to 10,000 have a row each: those that went wrong, and then the latest. The rest are summed.
-- One that `is_in_session` has its calls in calls.sql, and so its API equivalent too. A subagent that worked in the window
-- and ended after it has a row for its session's view, and counts as no dispatch.
with dispatched as (
    select
        *,
        row_number() over (order by outcome is not distinct from 'ok', ts desc, log_order desc, dispatch_id) <= 10000 as is_listed,
        is_subagent or has_all_sources() and dispatch_id in (select dispatch_id from raw.headless_runs where has_transcript) as is_in_session
    from dispatches_in_scope
    where in_session(session_id) and (in_window(ts) or is_subagent and dispatch_id in (select dispatch_id from window_steps))
)
select
    if(is_listed, dispatch_id, null) as dispatch_id, if(is_listed, session_id, null) as session_id,
    coalesce(project, '(not placed)') as project, person, source, coalesce(agent, '(unknown)') as agent, branch, ts::date::varchar as day,
    runtime, coalesce(model, '(unnamed)') as model, outcome, is_subagent, is_in_session, lacks_transcript,
    count(*) filter (in_window(ts)) as dispatches,
    sum(cost_usd) as spend_usd,
    sum(api_equivalent_usd) as all_usd,
    min(coalesce(started_at, ts)) filter (is_listed) as started_at,
    min(finished_at) filter (is_listed) as finished_at,
    min(duration_s) filter (is_listed) as duration_s,
    min(exit_code) filter (is_listed) as exit_code,
    clipped(string_split(trim(min(error) filter (is_listed), ' ' || chr(10)), chr(10))[-1], 160) as error,
    min(file) filter (is_listed) as file,
    min(line) filter (is_listed) as line
from dispatched
group by all
order by min(coalesce(dispatched.started_at, ts)), dispatch_id, agent, all_usd, spend_usd
