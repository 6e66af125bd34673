-- One row per tool use, from transcripts and, for sessions without one, from yakOS's hook logs.
--
-- source: The client that wrote the transcript, or yakos for a hook log.
-- ts: When the tool was called.
-- project: The project that the working folder belongs to.
-- path: The working folder as logged.
-- session_id: The lead's session.
-- dispatch_id: The dispatch that made the call; NULL for the lead.
-- agent: The agent that made the call; lead for the lead.
-- tool: The tool's name; mcp__SERVER__TOOL for an MCP tool.
-- outcome: ok, failed, refused (by the user), blocked (by a permission or hook), killed or unfinished. It is NULL where the log does not say how a command ended, and from a hook log. An exit code that answers a question, such as the 8 of gh pr checks, is ok.
-- exit_code: A shell command's exit code, where the transcript gives it.
-- error: Why the call failed, capped and with secrets masked.
-- command: A shell command without heredoc bodies, capped and with secrets masked.
-- programs: The programs that the command runs, each with its first plain words, such as "git commit".
-- file_path: The file that was read or edited.
-- input_hash: Equal for calls with the same input.
-- file: The log that holds the call, or last held it.
-- line: The line's number in that file.
-- call_id: The same on every machine.
-- model_call_id: The model call that asked for it. The call whose previous_call_id this is read its result.
-- is_subagent: True when a child made it, false for the lead.
-- relative_path: file_path from the top of the project or of its worktree, if it lies there.
-- kind: read, edit, shell, search, web, dispatch, mcp, skill, plan or other.
-- task: What a shell command was for, such as "npm run lint". Several are joined by " && ".
-- branch: The git branch.
-- turn: Which of the person's prompts it served, from 1.
-- skill: The skill that it started, else the one that was in use.
-- client_version: The version of the client.
-- duration_s: Seconds from the call to its result. For a command that kept running, they reach to the last word of it, and are NULL if there was none.
-- waited_s: The part of duration_s before the tool began to run, where the log shows it.
-- result_bytes: The size of what it returned. An image counts as 6,000.
-- error_signature: The line that best names why it failed, without numbers, ids and secrets. A failed test run has one even if its command exited with 0. With --team it may be only a class and a number.
-- lines_added: Lines that an edit added.
-- lines_removed: Lines that an edit removed.
-- person: Who shared it; NULL without --team.
-- typed_programs: Each part of the command as it was typed, with wrappers and subcommands but without values or paths, such as "uv run pytest".
-- run_s: How long the tool itself ran, without a logged wait. It is NULL if the call outlasted its own timeout, since it then also waited.
-- was_asked: Whether a person was asked to allow it, where the log says so.
-- is_wait: True when it did nothing but wait for something that was running.
-- awaited_call_id: The call that started what it waited for or wrote to, where the log shows it.
-- kept_running: True for a command that went on in the background.
with from_transcripts as (
    select
        source, uses.ts, path, session_id, dispatch_id, agent, tool,
        case when outcome is null then 'unfinished' when outcome not in ('running', 'unknown') then outcome end as outcome,
        exit_code, error, command, programs, file_path, input_hash, uses.source_id, line,
        key, response_key, in_child, kind, task, branch, coalesce(uses.turn, owners.turn) as turn, skill, client_version as version,
        case
            when results.outcome = 'running' and results.ts = left_at then null
            when results.ts < uses.ts then 0
            else (epoch_us(results.ts) - epoch_us(uses.ts)) / 1e6
        end as duration_s,
        if(began_at < uses.ts, 0, (epoch_us(began_at) - epoch_us(uses.ts)) / 1e6) as waited_s,
        result_bytes, error_signature, lines_added, lines_removed, typed_programs, timeout_s, was_asked, is_wait, awaited_key, left_at
    from raw.tool_uses as uses
    left join raw.tool_results as results using (key)
    left join raw.thread_owners as owners using (thread_key)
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
        tool, command, programs, file_path, source_id, line, key,
        case
            when tool in ('Edit', 'MultiEdit', 'Write', 'NotebookEdit', 'apply_patch') then 'edit'
            when tool = 'Read' then 'read'
            when command is not null then 'shell'
            else 'other'
        end as kind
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
    source, ts, project, if(person is null, path, null) as path, session_id, dispatch_id, agent, tool, outcome, exit_code, error, command,
    string_split(programs, chr(10)) as programs, file_path, input_hash, file, line,
    hex(key) as call_id, hex(response_key) as model_call_id, in_child as is_subagent,
    raw.relative_path(file_path, project, path, branch) as relative_path,
    kind, task, branch, turn, skill, version as client_version,
    duration_s, waited_s, result_bytes, error_signature, lines_added, lines_removed, person,
    string_split(typed_programs, chr(10)) as typed_programs,
    case when waited_s > duration_s then 0 when waited_s is not null then duration_s - waited_s when duration_s > timeout_s + 5 then null else duration_s end as run_s,
    was_asked, is_wait is true as is_wait, hex(awaited_key) as awaited_call_id, left_at is not null as kept_running
from (from from_transcripts union all by name from from_hooks)
left join raw.paths using (path)
left join raw.sources using (source_id)
