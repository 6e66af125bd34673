-- The model calls of the sessions that are being profiled.
select
    session_key, key, thread_key, in_child, coalesce(turn, owners_turn) as turn, path, branch,
    ts, line, previous_key, stands_alone, model,
    input_tokens + cache_read_tokens + cache_write_5m_tokens + cache_write_1h_tokens is null as lacks_context,
    input_tokens, output_tokens, cache_read_tokens, cache_write_5m_tokens, cache_write_1h_tokens,
    output_bytes, prompt_bytes, follows_compaction, cache_miss_reason, disturbance, client_version, started_at, finished_at
from raw.responses
join profiled_threads using (thread_key)
where is_total is not true and key is not null and ts is not null
