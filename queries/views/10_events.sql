-- One row per line of a yakOS log: the dispatch log, the launch log and the hook logs.
--
-- ts: When the line was written.
-- type: The event's type; for a hook log, the hook's name.
-- project: The project that the logged path belongs to.
-- path: The project's folder as logged, or as logged by the line's partner.
-- agent: The agent named on the line.
-- runtime: The runtime that ran, after any fallback.
-- model: The most exact model name on the line.
-- exit_code: The process's exit code; only on a finish.
-- duration_s: Seconds from start to finish.
-- task_bytes: Size of the task text.
-- output_bytes: Size of the output.
-- est_input_tokens: yakOS's estimate of input tokens: bytes divided by four.
-- est_output_tokens: yakOS's estimate of output tokens: bytes divided by four.
-- input_tokens: Uncached input tokens.
-- output_tokens: Output tokens.
-- cache_read_tokens: Tokens read from the prompt cache.
-- cache_write_tokens: Tokens written to the prompt cache.
-- cost_usd: Money spent; on a budget violation, the cost that broke the cap.
-- api_equivalent_usd: What a subscription run would have cost at API rates, as logged.
-- max_cost_usd: The cap that a budget violation broke.
-- billing: subscription, api or local.
-- native_session_id: The runtime's own id for the session.
-- conversation_id: The console conversation.
-- fallback_from: The runtime that was tried first.
-- task_preview: The start of the task text, with secrets masked.
-- stderr_tail: The end of a failed run's error output, capped and with secrets masked.
-- dispatch_id: The dispatch that a start, finish, refusal or budget violation belongs to.
-- extra: Every other key of the line.
-- session_id: The session that a hook saw.
-- tool: The tool that a hook saw.
-- file_path: The file that a hook saw edited.
-- command: The command that a hook saw, capped and with secrets masked.
-- log_order: Rises in the order that lines were read; breaks ties of time.
-- file: The file that holds the line, or last held it.
-- line: The line's number in that file.
-- person: Who shared it; NULL without --team.
with lines as (
    select
        * exclude (key, started_at, partner_key),
        'yakos:' || hex(case
            when type in ('dispatch_started', 'dispatch_finished', 'route_refused') then coalesce(partner_key, key)
            else partner_key
        end) as dispatch_id
    from raw.yakos_events
    union all by name
    select * exclude (key, programs, spawned_agent)
    from raw.hook_events
)
select
    ts, type, project, if(person is null, path, null) as path, agent, runtime, model, exit_code, duration_s, task_bytes, output_bytes,
    est_input_tokens, est_output_tokens, input_tokens, output_tokens, cache_read_tokens, cache_write_tokens,
    cost_usd, api_equivalent_usd, max_cost_usd, billing, native_session_id, conversation_id, fallback_from,
    task_preview, stderr_tail, dispatch_id, extra::json as extra, session_id, tool, file_path, command,
    log_order, file, line, person
from lines
left join raw.paths using (path)
left join raw.sources using (source_id)
