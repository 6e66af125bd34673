-- One row per model response in a transcript, counted once however often it was copied.
--
-- source: claude or codex.
-- ts: When the response was first written.
-- project: The project that the working folder belongs to.
-- path: The working folder as logged.
-- session_id: The lead's session.
-- dispatch_id: The dispatch that the response worked for; NULL for the lead.
-- agent: The agent that answered; lead for the lead.
-- model: The model as logged.
-- input_tokens: Uncached input tokens.
-- output_tokens: Output tokens, reasoning included.
-- cache_read_tokens: Tokens read from the prompt cache.
-- cache_write_tokens: Tokens written to the prompt cache, of both lifetimes.
-- cache_write_1h_tokens: The part of cache_write_tokens that lives an hour.
-- api_equivalent_usd: The response at the rates in prices; NULL for a model that is not there.
-- is_lower_bound: True when the output count is a placeholder that was never corrected.
-- is_billed: True when yakOS logged what this session's run really cost.
-- file: The transcript that holds the response, or last held it.
-- line: The line's number in that file.
select
    owners.source,
    ts,
    project,
    path,
    session_id,
    dispatch_id,
    agent,
    model,
    input_tokens,
    output_tokens,
    cache_read_tokens,
    cache_write_5m_tokens + cache_write_1h_tokens as cache_write_tokens,
    cache_write_1h_tokens,
    api_equivalent_usd,
    not output_is_final as is_lower_bound,
    is_billed,
    file,
    line
from raw.priced_responses
left join raw.thread_owners as owners using (thread_key)
left join raw.paths using (path)
left join raw.sources using (source_id)
