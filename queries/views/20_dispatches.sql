-- One row per piece of work handed to an agent, from any source.
--
-- dispatch_id: Joins model_calls, tool_calls and events.
-- source: yakos, or the client that wrote the transcript.
-- ts: The time that the dispatch belongs to: its finish, else its start.
-- started_at: When the work was handed over; NULL when only the finish was logged.
-- finished_at: When it ended.
-- project: The project that the logged path belongs to.
-- path: The folder as logged.
-- session_id: The session that made the dispatch; for a yakOS run, the session that it ran as.
-- agent: The agent's name as dispatched.
-- runtime: The runtime that ran it.
-- model: The model that wrote most of the output, else the one that was asked for.
-- outcome: ok, failed, refused, killed or unfinished; NULL for a spawn known only from a hook log.
-- exit_code: The process's exit code; only from yakOS.
-- error: Why it failed, capped and with secrets masked.
-- duration_s: Seconds from start to finish.
-- input_tokens: Uncached input tokens.
-- output_tokens: Output tokens.
-- cache_read_tokens: Tokens read from the prompt cache.
-- cache_write_tokens: Tokens written to the prompt cache.
-- cost_usd: Money spent, where the runtime reported it.
-- api_equivalent_usd: What the work would cost at API rates. It is not spend.
-- is_lower_bound: True when some output counts are placeholders, or the child's transcript is missing.
-- billing: subscription, api or local, where yakOS logged it.
-- fallback_from: The runtime that yakOS tried first.
-- est_input_tokens: yakOS's estimate of input tokens: bytes divided by four.
-- est_output_tokens: yakOS's estimate of output tokens: bytes divided by four.
-- log_order: Rises in the order of the log; breaks ties of time.
-- file: The log that holds the dispatch, or last held it.
-- line: The line's number in that file.
-- is_subagent: True when a transcript shows it being handed over inside a session. False when only the program that started it, or a hook, logged it.
-- lacks_transcript: True when a subagent ran but its transcript is missing, so that its tokens are in no total.
-- repository: The project's git remote as host/owner/name, else its root commit.
-- branch: The git branch that it was handed over on.
-- person: Who shared it; NULL without --team.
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
        false as is_lower_bound, false as is_subagent,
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
),
child_totals as (
    select
        thread_key,
        arg_max(model, output_tokens) as main_model,
        sum(input_tokens)::bigint as input_tokens,
        sum(output_tokens)::bigint as output_tokens,
        sum(cache_read_tokens)::bigint as cache_read_tokens,
        sum(cache_write_5m_tokens + cache_write_1h_tokens)::bigint as cache_write_tokens,
        sum(api_equivalent_usd) as api_equivalent_usd,
        bool_or(is_lower_bound or is_output_only is true) as has_placeholders
    from raw.priced_responses
    where in_child
    group by thread_key
),
in_session as (
    select
        * exclude (thread_key, model, main_model, has_placeholders),
        coalesce(finished_at, started_at) as ts,
        coalesce(main_model, model) as model,
        coalesce(has_placeholders, lacks_child, false) as is_lower_bound,
        outcome is not null as is_subagent,
        line as log_order
    from raw.session_dispatches
    left join child_totals using (thread_key)
)
select
    dispatch_id, source, ts, started_at, finished_at, project, if(person is null, path, null) as path, session_id, agent, runtime, model,
    outcome, exit_code, error, duration_s, input_tokens, output_tokens, cache_read_tokens, cache_write_tokens,
    cost_usd, api_equivalent_usd, is_lower_bound, billing, fallback_from, est_input_tokens, est_output_tokens,
    log_order, file, line, is_subagent, coalesce(lacks_child, false) as lacks_transcript, repository, branch, person
from (from ended union all by name from still_open union all by name from in_session)
left join raw.paths using (path)
left join raw.sources using (source_id)
