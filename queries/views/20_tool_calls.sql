-- One row per tool use, from transcripts and, for sessions without one, from yakOS's hook logs.
--
-- source: claude, codex or yakos.
-- ts: When the tool was called.
-- project: The project that the working folder belongs to.
-- path: The working folder as logged.
-- session_id: The lead's session.
-- dispatch_id: The dispatch that made the call; NULL for the lead.
-- agent: The agent that made the call; lead for the lead.
-- tool: The tool's name; mcp__SERVER__TOOL for an MCP tool.
-- outcome: ok, failed, refused (by the user), blocked (by a permission or hook), killed or unfinished; NULL from a hook log.
-- exit_code: A shell command's exit code, where the transcript gives it.
-- error: Why the call failed, capped and with secrets masked.
-- command: A shell command without heredoc bodies, capped and with secrets masked.
-- programs: The programs that the command runs, each with its first plain words, such as "git commit".
-- file_path: The file that was read or edited.
-- input_hash: Equal for calls with the same input.
-- file: The log that holds the call, or last held it.
-- line: The line's number in that file.
with from_transcripts as (
    select
        source, uses.ts, path, session_id, dispatch_id, agent, tool,
        coalesce(outcome, 'unfinished') as outcome,
        exit_code, error, command, programs, file_path, input_hash, uses.source_id, line
    from raw.tool_uses as uses
    left join raw.tool_results using (key)
    left join raw.thread_owners using (thread_key)
),
sessions_run_by_yakos as (
    select session_id, min(dispatch_id) as dispatch_id, min(agent) as agent
    from raw.headless_runs
    group by session_id
),
from_hooks as (
    select
        'yakos' as source, ts, path, session_id, dispatch_id,
        case when hooks.agent = 'lead' then coalesce(runs.agent, 'lead') else hooks.agent end as agent,
        tool, command, programs, file_path, source_id, line
    from raw.hook_events as hooks
    anti join raw.thread_owners using (session_id)
    left join sessions_run_by_yakos as runs using (session_id)
    where type in ('path-log', 'supervisor-buffer')
        and tool is not null
    -- Both logs see an edit. The path log is the durable one.
    qualify type = 'path-log'
        or count(*) filter (type = 'path-log') over (
            partition by path, file_path, command order by ts
            range between interval 2 second preceding and interval 2 second following
        ) = 0
)
select
    source, ts, project, path, session_id, dispatch_id, agent, tool, outcome, exit_code, error, command,
    string_split(programs, chr(10)) as programs, file_path, input_hash, file, line
from (from from_transcripts union all by name from from_hooks)
left join raw.paths using (path)
left join raw.sources using (source_id)
