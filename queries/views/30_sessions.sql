-- One row per conversation of a lead, with its children.
--
-- session_id: Joins dispatches, model_calls and tool_calls.
-- source: claude or codex.
-- started_at: The time of the first line.
-- last_at: The time of the latest line.
-- project: The project that the first working folder belongs to.
-- path: The first working folder as logged.
-- agent: lead, or the agent's name when yakOS ran the session headless.
-- model_calls: Responses, the children's included.
-- input_tokens: Uncached input tokens.
-- output_tokens: Output tokens.
-- cache_read_tokens: Tokens read from the prompt cache.
-- cache_write_tokens: Tokens written to the prompt cache.
-- api_equivalent_usd: The priced responses at API rates. It is not spend.
-- lead_api_equivalent_usd: The lead's own part of that.
-- dispatches: Pieces of work that the session handed to agents.
-- tool_calls: Tool uses, the children's included.
-- tool_errors: Tool uses that failed; refusals and blocks are not counted.
-- file: The lead's transcript.
with spans as (
    select
        owners.session_id,
        owners.source,
        min(started_at) as started_at,
        max(last_at) as last_at,
        first(path order by path is null, child_id is not null, started_at) as path,
        coalesce(min(owners.agent) filter (child_id is null), 'lead') as agent,
        first(source_id order by child_id is not null, started_at) as source_id
    from raw.threads
    join raw.thread_owners as owners on owners.thread_key = threads.key
    group by all
    having min(started_at) is not null
),
responses as (
    select
        session_id,
        count(*) as model_calls,
        sum(input_tokens)::bigint as input_tokens,
        sum(output_tokens)::bigint as output_tokens,
        sum(cache_read_tokens)::bigint as cache_read_tokens,
        sum(cache_write_5m_tokens + cache_write_1h_tokens)::bigint as cache_write_tokens,
        sum(api_equivalent_usd) as api_equivalent_usd,
        sum(api_equivalent_usd) filter (not in_child) as lead_api_equivalent_usd
    from raw.priced_responses
    join raw.thread_owners using (thread_key)
    group by session_id
),
handed_over as (
    select session_id, count(*) as dispatches
    from raw.session_dispatches
    group by session_id
),
tools as (
    select session_id, count(*) as tool_calls, count(*) filter (outcome = 'failed') as tool_errors
    from raw.tool_uses
    left join raw.tool_results using (key)
    join raw.thread_owners using (thread_key)
    group by session_id
)
select
    session_id, source, started_at, last_at, project, path, agent,
    coalesce(model_calls, 0) as model_calls,
    input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, api_equivalent_usd, lead_api_equivalent_usd,
    coalesce(dispatches, 0) as dispatches,
    coalesce(tool_calls, 0) as tool_calls,
    coalesce(tool_errors, 0) as tool_errors,
    file
from spans
left join responses using (session_id)
left join handed_over using (session_id)
left join tools using (session_id)
left join raw.paths using (path)
left join raw.sources using (source_id)
