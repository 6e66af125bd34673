-- title: The same kind of call keeps being blocked
-- severity: info
-- needs: commands, tool-calls
-- only_if: exists (from window_tool_calls where outcome = 'blocked')
-- fix: Allow the call in .claude/settings.json, or tell the agents not to try it.
-- private: subject as command
-- setting: min_blocks = 3 # Blocks of one kind of call that make a finding.
--
-- Each block costs a turn. If the call is harmless, one line of settings ends that; if it is not,
-- the agents should be told. The subject is the call as Claude Code's permission rules spell it. A
-- user who says no is making a decision, and that is not counted.
-- False positives: blocks that are doing their job.
with blocked as (
    select
        * exclude (kind),
        -- Each part of a compound command needs a permission of its own.
        string_split_regex(regexp_replace(command, '"[^"]*"|''[^'']*''|\d*>&\d', '', 'g'), '[&|;\n]+') as parts,
        [string_split(program, ' ')[2] for program in programs] as subcommands
    from window_tool_calls
    where outcome = 'blocked'
),
split as (
    select
        *,
        [string_split_regex(trim(regexp_replace(part, '^[\s(]*(\w+=\S*\s*)*', '')), '\s+') for part in parts] as commands
    from blocked
),
-- A permission is a prefix of the command as written: up to its subcommand, else its first word.
prefixed as (
    select
        *,
        [
            array_to_string(words[:coalesce(list_position([list_contains(subcommands, word) for word in words[2:5]], true), 0) + 1], ' ')
            for words in commands
            if words[1] not in ('', 'cd')
        ] as prefixes,
        [prefix for prefix in prefixes if prefix not in ('ls', 'pwd', 'echo', 'cat', 'head', 'tail', 'grep', 'wc', 'true')] as weighty
    from split
),
blocks as (
    select
        *,
        list_sort(list_distinct([format('{}({}:*)', tool, prefix) for prefix in if(len(weighty) > 0, weighty, prefixes)]))[:4] as of_command,
        if(len(of_command) > 0, of_command, [tool]) as permissions
    from prefixed
),
by_kind as (
    select
        project,
        array_to_string(permissions, ', ') as kind,
        redactable('command', array_to_string(permissions, ', '), shown := '"' || array_to_string(permissions, '", "') || '"') as quoted,
        count(*) as blocks,
        count(distinct session_id) as sessions,
        arg_max(struct_pack(source, error, file, line), (ts, line)) as latest
    from blocks
    group by project, permissions
    having count(*) >= getvariable('min_blocks')
)
select
    project,
    kind as subject,
    format('{} was blocked {} times in {} ({})', redactable('command', kind), blocks, counted(sessions, 'session'), redactable('error', latest.error)) as message,
    case
        when advice(latest.source, 'lift_a_block') is not null then advice(latest.source, 'lift_a_block')
        when latest.error = 'blocked by a hook' then 'Change the PreToolUse hook under `hooks` in .claude/settings.json, or tell the agents not to try it.'
        when latest.error = 'outside the allowed folders' then 'Add the folder to `permissions.additionalDirectories` in .claude/settings.json.'
        when latest.error = 'denied by a permission rule'
            then format('If it is safe, take it out of `permissions.deny` and add {} to `permissions.allow` in .claude/settings.json.', quoted)
        else format('If it is safe, add {} to `permissions.allow` in .claude/settings.json.', quoted)
    end as fix,
    latest.file as file,
    latest.line as line,
    blocks,
    sessions
from by_kind
order by blocks desc, project, kind
