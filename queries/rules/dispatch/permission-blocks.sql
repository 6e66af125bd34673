-- title: The same kind of call keeps being blocked
-- severity: info
-- needs: commands, tool-calls
-- only_if: exists (from window_tool_calls where outcome = 'blocked')
-- fix: If the call is safe, allow it in the client's own settings. If it is not, tell the agents not to try it.
-- private: subject as command
-- setting: min_blocks = 3 # Blocks of one kind of call that make a finding.
--
-- Each block costs a turn. If the call is harmless, one line of settings ends that; if it is not,
-- the agents should be told. The subject is the call as the client's permission rules spell it. No rule is
-- proposed for a command that pushes, deletes, deploys or can run any code. A user who says no is making a
-- decision, and that is not counted.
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
        coalesce(advice(source, 'command_permission'), '{}') as spelling,
        list_sort(list_distinct([replace(spelling, '{}', prefix) for prefix in if(len(weighty) > 0, weighty, prefixes)]))[:4] as of_command,
        regexp_matches(
            array_to_string(weighty, chr(10)),
            '(?m)^(\S*/)?(python[\d.]*|node|npx|uvx|bunx?|deno|ruby|perl|(ba|z)?sh|eval|env|xargs|find|sed|awk|curl|wget|ssh|sudo|rm|git|gh( api)?)$|\b(push|reset|clean|delete|destroy|deploy|publish|apply|exec|go run)\b'
        ) as is_risky,
        if(len(of_command) > 0, of_command, [tool]) as permissions
    from prefixed
),
by_kind as (
    select
        project,
        source,
        bool_or(is_risky) as is_risky,
        bool_and(len(of_command) > 0) as is_command,
        array_to_string(permissions, ', ') as kind,
        redactable('command', array_to_string(permissions, ', '), shown := '"' || array_to_string(permissions, '", "') || '"') as quoted,
        count(*) as blocks,
        count(distinct session_id) as sessions,
        arg_max(struct_pack(error, file, line), (ts, line)) as latest
    from blocks
    group by project, source, permissions
    having count(*) >= getvariable('min_blocks')
)
select
    project,
    kind as subject,
    format('{} was blocked {} times in {} ({})', redactable('command', kind), blocks, counted(sessions, 'session'), redactable('error', latest.error)) as message,
    case
        when latest.error = 'blocked by a hook' then concat_ws(' ', 'Change the hook that blocks it, or tell the agents not to try it.', advice(source, 'find_a_hook'))
        when latest.error = 'outside the allowed folders' then advice(source, 'add_a_folder')
        when is_risky then 'Tell the agents not to try it. A rule that allowed it would also let them push, delete, deploy or run any code.'
        when latest.error = 'denied by a permission rule' then advice(source, 'lift_a_denial')
        when is_command or advice(source, 'command_permission') is not null then replace(advice(source, 'grant_a_call'), '{}', quoted)
    end as fix,
    latest.file as file,
    latest.line as line,
    blocks,
    sessions
from by_kind
order by blocks desc, project, kind, source
