-- The rows of dispatches. `of_sessions` names a table with rows of raw.priced_dispatches.
create or replace macro raw.dispatches(of_sessions) as table
with ended as (
    select
        'yakos:' || hex(coalesce(partner_key, key)) as dispatch_id,
        'yakos' as source,
        ts,
        case when type = 'route_refused' then ts else started_at end as started_at,
        ts as finished_at,
        path,
        coalesce(headless.session_id, native_session_id) as session_id,
        events.agent, runtime, model,
        case
            when type = 'route_refused' then 'refused'
            when exit_code <> 0 then 'failed'
            else 'ok'
        end as outcome,
        exit_code, stderr_tail as error, duration_s,
        input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, cost_usd, api_equivalent_usd,
        type = 'dispatch_finished' and input_tokens + output_tokens is null as is_lower_bound, false as is_subagent,
        billing, fallback_from, est_input_tokens, est_output_tokens, log_order, source_id, line
    from raw.yakos_events as events
    left join raw.headless_runs as headless on headless.dispatch_key = events.key
    where type in ('dispatch_finished', 'route_refused')
),
still_open as (
    select
        'yakos:' || hex(key) as dispatch_id,
        'yakos' as source,
        ts, ts as started_at, path, agent, runtime, model,
        'unfinished' as outcome,
        false as is_lower_bound, false as is_subagent,
        log_order, source_id, line
    from raw.open_starts
)
select
    dispatch_id, source, ts, started_at, finished_at, project, if(person is null, path, null) as path, session_id, agent, runtime, model,
    outcome, exit_code, error, duration_s, input_tokens, output_tokens, cache_read_tokens, cache_write_tokens,
    cost_usd, api_equivalent_usd, is_lower_bound, billing, fallback_from, est_input_tokens, est_output_tokens,
    log_order, file, line, is_subagent, coalesce(lacks_child, false) as lacks_transcript, repository, branch, person
from (from ended union all by name from still_open union all by name from query_table(of_sessions))
left join raw.paths using (path)
left join raw.sources using (source_id)
