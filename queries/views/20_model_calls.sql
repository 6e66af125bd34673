-- One row per model response in a transcript, counted once however often it was copied.
--
-- source: The client that wrote the transcript.
-- ts: When the response was first written.
-- project: The project that the working folder belongs to.
-- path: The working folder as logged.
-- session_id: The lead's session.
-- dispatch_id: The dispatch that the response worked for; NULL for the lead.
-- agent: The agent that answered; lead for the lead.
-- model: The model as logged.
-- input_tokens: Uncached input tokens. It and the cache counts are NULL where the source logs only a call's output.
-- output_tokens: Output tokens, reasoning included.
-- cache_read_tokens: Tokens read from the prompt cache.
-- cache_write_tokens: Tokens written to the prompt cache, of both lifetimes.
-- cache_write_1h_tokens: The part of cache_write_tokens that lives an hour.
-- api_equivalent_usd: The response at the rates of its day, with its fees; NULL for a model that is not there.
-- is_lower_bound: True when the output count is a placeholder that was never corrected, or when no total in usage has the input that the call lacks.
-- is_billed: True when yakOS logged what this session's run really cost.
-- file: The transcript that holds the response, or last held it.
-- line: The line's number in that file.
-- call_id: The same on every machine.
-- previous_call_id: The call before it in its conversation. In a fork, it leads into the parent.
-- thread_id: The conversation: a lead's, or one child's.
-- is_subagent: True when a child made it, false for the lead.
-- branch: The git branch.
-- turn: Which of the person's prompts it served, from 1.
-- skill: The skill that was in use.
-- client_version: The version of the client.
-- finished_at: When the last part of the response was written.
-- duration_s: Seconds from the last input to finished_at.
-- context_tokens: All input, cached or not.
-- output_bytes: The size of the text, thinking and tool input that the model wrote.
-- prompt_bytes: The size of the prompts and other text, apart from tool results, that entered since the previous call.
-- follows_compaction: True for the first call after a logged compaction.
-- stands_alone: True for a call outside its conversation's chain, such as an advisor's.
-- cache_miss_reason: Why the cache could not be used, where the client logs it.
-- input_usd: The part of api_equivalent_usd that paid for the context.
-- output_usd: The part that paid for the output.
-- fees_usd: The part that paid for web searches.
-- cost_usd: Money spent, where the source logs what was really charged.
-- cache_read_rate: What one token read from the cache cost this call, in dollars.
-- cache_write_5m_rate: The same for a five-minute write.
-- cache_write_1h_rate: The same for a one-hour write.
-- person: Who shared it; NULL without --team.
select
    owners.source,
    ts,
    project,
    if(owners.person is null, path, null) as path,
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
    is_lower_bound,
    is_billed,
    file,
    line,
    hex(key) as call_id,
    hex(previous_key) as previous_call_id,
    hex(thread_key) as thread_id,
    in_child as is_subagent,
    branch,
    coalesce(responses.turn, owners.turn) as turn,
    skill,
    responses.client_version,
    finished_at,
    (epoch_us(finished_at) - epoch_us(started_at)) / 1e6 as duration_s,
    input_tokens + cache_read_tokens + cache_write_tokens as context_tokens,
    output_bytes,
    prompt_bytes,
    follows_compaction,
    stands_alone,
    cache_miss_reason,
    if(is_output_only, null, input_usd) as input_usd,
    output_usd,
    fees_usd,
    cost_usd,
    read_rate as cache_read_rate,
    write_5m_rate as cache_write_5m_rate,
    write_1h_rate as cache_write_1h_rate,
    owners.person
from raw.priced_responses as responses
left join raw.thread_owners as owners using (thread_key)
left join raw.paths using (path)
left join raw.sources using (source_id)
where is_total is not true
