-- title: The same kind of call keeps being blocked
-- severity: info
-- needs: tool-calls
-- fix: Allow the call in .claude/settings.json, or tell the agents not to try it.
-- setting: min_blocks = 3 # Blocks of one kind of call that make a finding.
--
-- Each block costs a turn. If the call is harmless, one line of settings ends that; if it is not,
-- the agents should be told. The subject is the call as Claude Code's permission rules spell it. A
-- user who says no is making a decision, and that is not counted.
-- False positives: blocks that are doing their job.
with blocks as (
    select
        *,
        list_filter(programs, lambda program: program <> 'cd')[1] as program,
        case when program is null then tool else format('{}({}:*)', tool, array_to_string(string_split(program, ' ')[:2], ' ')) end as kind
    from window_tool_calls
    where outcome = 'blocked'
),
by_kind as (
    select
        project, kind,
        count(*) as blocks,
        count(distinct session_id) as sessions,
        arg_max(struct_pack(source, error, file, line), (ts, line)) as latest
    from blocks
    group by project, kind
    having count(*) >= getvariable('min_blocks')
)
select
    project,
    kind as subject,
    format('{} was blocked {} times in {} ({})', kind, blocks, counted(sessions, 'session'), latest.error) as message,
    case
        when latest.source = 'codex' then 'Change `approval_policy` or `sandbox_mode` in Codex''s config.toml, or tell the agents not to try it.'
        when latest.error = 'blocked by a hook' then 'Change the PreToolUse hook under `hooks` in .claude/settings.json, or tell the agents not to try it.'
        when latest.error = 'outside the allowed folders' then 'Add the folder to `permissions.additionalDirectories` in .claude/settings.json.'
        when latest.error = 'denied by a permission rule'
            then format('If it is safe, take it out of `permissions.deny` and add "{}" to `permissions.allow` in .claude/settings.json.', kind)
        else format('If it is safe, add "{}" to `permissions.allow` in .claude/settings.json.', kind)
    end as fix,
    latest.file as file,
    latest.line as line,
    blocks,
    sessions
from by_kind
order by blocks desc, project, kind
