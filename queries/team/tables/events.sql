-- A line of yakOS's dispatch log, with the session that it ran, if that is known.
-- is_replaced: session_id in (from forgotten_sessions) and key in (select key from raw.yakos_events)
select
    key, ts, project, if(partner_key is null, 0, 2) + if(has_transcript, 1, 0)::bigint as weight, null::timestamptz as born_at,
    log_order, line, type, events.agent, runtime, model, exit_code, duration_s, task_bytes, output_bytes, est_input_tokens, est_output_tokens,
    input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, cost_usd, api_equivalent_usd, max_cost_usd, billing,
    native_session_id, conversation_id, fallback_from, started_at, partner_key,
    key in (select key from raw.open_starts) as is_open, session_id, has_transcript, is_named
from raw.yakos_events as events
join shared_paths on logged is not distinct from path
left join raw.headless_runs on dispatch_key = key
