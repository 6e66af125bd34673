-- The lead's calls, in order.
select
    key, ts, model, input_tokens, cache_read_tokens, cache_write_5m_tokens, cache_write_1h_tokens,
    output_bytes, prompt_bytes, is_compacted
from lead_calls
order by ts, step
