-- Tokens and money from all sources with nothing counted twice: one row per model response or logged total, and one per finished yakOS run.
--
-- source: yakos, or the client that wrote the transcript.
-- ts: When the response was written or the run finished.
-- project: The project that the logged path belongs to.
-- session_id: The lead's session; for a yakOS run, the session that it ran as.
-- dispatch_id: The dispatch that the row worked for; NULL for the lead.
-- agent: The agent; lead for the lead.
-- runtime: The runtime.
-- model: The model as logged.
-- input_tokens: Uncached input tokens; NULL where the log does not give them, and on a yakOS run whose transcript holds them.
-- output_tokens: Output tokens, likewise.
-- cache_read_tokens: Tokens read from the prompt cache, likewise.
-- cache_write_tokens: Tokens written to the prompt cache, likewise.
-- cost_usd: Money spent, where a runtime reported it.
-- api_equivalent_usd: The price at API rates of work whose spend is not known. It is not spend.
-- is_lower_bound: True when the output count is a placeholder, or a count is unknown and in no other row.
-- is_unpriced: True when no row holds either dollar figure for this work.
-- repository: The project's git remote as host/owner/name, else its root commit.
-- branch: The git branch.
-- skill: The skill that was in use.
-- is_total: True for a row that sums up calls which its source does not log one by one. It is not in model_calls.
-- person: Who shared it; NULL without --team.
-- is_run: True for a whole run, as the program that started it logged it. False for what a client logged of its own calls.
-- lacks_dollars: True when a sum of dollars over this row is too low: it is unpriced, or was priced from counts that are a lower bound.
-- output_usd: The part of a response's api_equivalent_usd that paid for the output.
-- est_output_tokens: An estimate where a response's output count is a placeholder or unknown, and else output_tokens itself.
-- est_unlogged_usd: What that estimate adds to api_equivalent_usd.
select
    source, ts, project, session_id, dispatch_id, agent, source as runtime, model,
    input_tokens, output_tokens, cache_read_tokens, cache_write_5m_tokens + cache_write_1h_tokens as cache_write_tokens,
    cost_usd,
    case when is_unbilled then api_equivalent_usd end as api_equivalent_usd,
    is_lower_bound,
    is_unbilled and api_equivalent_usd is null as is_unpriced,
    repository, branch, skill, coalesce(is_total, false) as is_total, person, false as is_run,
    is_unpriced or is_unbilled and is_lower_bound as lacks_dollars,
    case when is_unbilled then output_usd end as output_usd,
    est_output_tokens,
    case when is_unbilled then est_unlogged_usd end as est_unlogged_usd
from (
    select *, not is_billed and cost_usd is null as is_unbilled
    from raw.priced_responses
    left join raw.thread_owners using (thread_key)
)
left join raw.paths using (path)
union all
select
    'yakos' as source, ts, project,
    coalesce(headless.session_id, native_session_id),
    'yakos:' || hex(coalesce(partner_key, key)),
    events.agent, runtime, model,
    case when has_transcript is not true then input_tokens end,
    case when has_transcript is not true then output_tokens end,
    case when has_transcript is not true then cache_read_tokens end,
    case when has_transcript is not true then cache_write_tokens end,
    cost_usd,
    case when has_transcript is not true then api_equivalent_usd end,
    has_transcript is not true and input_tokens + output_tokens is null,
    has_transcript is not true and cost_usd is null and api_equivalent_usd is null as is_unpriced,
    repository, null, null, false, person, true,
    is_unpriced,
    null,
    case when has_transcript is not true then output_tokens end,
    null
from raw.yakos_events as events
left join raw.headless_runs as headless on headless.dispatch_key = events.key
left join raw.paths using (path)
left join (select source_id, person from raw.sources where person is not null) using (source_id)
where type = 'dispatch_finished'
