-- A response with all that prices it. A copy with counts comes first, then a lead's before a child's replay, and then the fullest.
-- thread: thread_key
-- is_replaced: thread_key in (select key from held_threads)
select
    key, ts, project,
    if(coalesce(input_tokens, output_tokens, cache_read_tokens, cache_write_5m_tokens) is null, 0, 1::bigint << 61)
        + if(in_child, 0, 1::bigint << 60)
        + if(output_bytes is null, 0, 1::bigint << 59)
        + 2 * least(coalesce(output_tokens + 1, 0), 1::bigint << 57)
        + if(input_tokens is null, 0, 1) as weight,
    file_born_at as born_at,
    thread_key, in_child, line, previous_key, request_key, model, speed, price_factor,
    input_tokens, output_tokens, cache_read_tokens, cache_write_5m_tokens, cache_write_1h_tokens, fees_usd, cost_usd,
    output_is_final, is_total, is_output_only, lacks_input, follows_compaction, stands_alone, cache_miss_reason, disturbance,
    branch, turn, skill, client_version, started_at, finished_at, output_bytes, prompt_bytes, is_named
from raw.responses
join shared_paths on logged is not distinct from path
