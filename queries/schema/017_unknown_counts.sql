-- A token count that the log does not give is NULL. Earlier formats stored 0 for it.

update raw.responses
set
    input_tokens = null, cache_read_tokens = null, cache_write_5m_tokens = null, cache_write_1h_tokens = null,
    output_tokens = nullif(output_tokens, 0)
where is_output_only
    or greatest(input_tokens, output_tokens, cache_read_tokens, cache_write_5m_tokens, cache_write_1h_tokens) = 0;

update raw.yakos_events
set input_tokens = null, output_tokens = null, cache_read_tokens = null, cache_write_tokens = null
where list_sum([input_tokens, output_tokens, cache_read_tokens, cache_write_tokens]) = 0;
