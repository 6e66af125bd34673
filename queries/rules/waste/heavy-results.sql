-- title: A file or a command filled the context
-- severity: warn
-- needs: priced-calls
-- fix: Have the agent ask for less: a range of the file, or the end of the output.
-- private: subject as task
-- resolved_when: false
-- setting: results_min_usd = 5 # The least that the results must have cost.
-- setting: results_min_pct = 2 # The least share of all money in the window.
-- setting: large_result_bytes = 4000 # A result this large counts as large; a file or task needs one.
--
-- What a tool returns is paid for again with every later call of the session. The stake is what it cost to
-- carry one file of the project, or the output of one task. Those that each cost between a fifth of the floor and
-- twice the floor are judged together. Checkouts with the same folder name count as one project.
-- False positives: the file that the week's work was about.
with total as (select sum(api_equivalent_usd) as total_usd from window_ledger),
paid as (
    select parse_filename(project) as folder, item, sum(api_equivalent_usd) as usd, count(distinct session_id) as sessions,
        list(distinct person) as persons, if(count(distinct project) = 1, min(project), null) as only_project
    from window_ledger
    where cause = 'tool-result'
    group by folder, item
    having usd >= getvariable('results_min_usd') / 5
),
-- A result may have entered the context before the window.
results as (
    select
        parse_filename(project) as folder, concat_ws(' ', tool, coalesce(relative_path, task)) as item,
        min(kind) as kind, min(coalesce(relative_path, task, tool)) as name,
        if(count(relative_path) > 0, 'file', 'task') as noun, count(coalesce(relative_path, task)) = 0 as is_tool,
        count(*) as calls, max(result_bytes) as largest, arg_max(struct_pack(file, line), (result_bytes, call_id)) as worst
    from tool_calls
    where session_id in (select session_id from window_ledger) and ts < getvariable('until')
        and (kind in ('shell', 'mcp', 'web') or kind = 'read' and not regexp_matches(relative_path, '^(/|~|[A-Za-z]:)'))
    group by folder, item
    having max(result_bytes) >= getvariable('large_result_bytes')
),
items as (
    select
        *,
        if(is_tool, name, redactable(noun, name)) as long_name,
        if(kind = 'read', redactable(noun, name, shown := parse_filename(name)), long_name) as short_name,
        if(usd >= 2 * greatest(getvariable('results_min_usd'), total_usd * getvariable('results_min_pct') / 100), item, null) as alone
    from paid
    join results using (folder, item)
    cross join total
    qualify alone is not null or row_number() over (partition by folder, kind, alone order by usd desc, item) <= 5
),
pooled as (
    select
        folder, kind, total_usd, sum(usd) as usd, count(*) as members, len(list_distinct(flatten(list(persons)))) as people,
        if(count(distinct only_project) = 1 and count(only_project) = count(*), min(only_project), null) as only_project,
        list(struct_pack(name, long_name, short_name, usd := items.usd, sessions, calls, largest, worst) order by items.usd desc, item) as ranked
    from items
    group by folder, kind, total_usd, alone
)
select
    coalesce(getvariable('scope'), only_project) as project,
    ranked[1].long_name as subject,
    format(
        'Carrying {} through the context cost {}, {} of the total: {}',
        case
            when members = 1 then format(if(kind = 'read', '`{}`', 'the output of `{}`'), ranked[1].long_name)
            when kind = 'read' then members || ' large files'
            else format('the output of {} {}', members, if(kind = 'shell', 'commands', 'tools'))
        end,
        dollars(usd), percent(usd, total_usd),
        if(
            members = 1,
            format('{} in {}, the largest of {:,} KB', counted(ranked[1].calls, if(kind = 'read', 'read', 'call')), counted(ranked[1].sessions, 'session'), ranked[1].largest // 1000),
            in_words([format('`{}` ({}, up to {:,} KB)', one.short_name, dollars(one.usd), one.largest // 1000) for one in ranked])
        )
    ) as message,
    case kind
        when 'read' then format('Split {}, or say in the instruction file that large files are searched first and read in ranges.', if(members = 1, 'the file', 'these files'))
        when 'shell' then 'Make the output shorter with a quiet flag or a filter, and name that form of the command in the instruction file.'
        else 'Ask the tool for fewer results or fields, or let a subagent call it and report back.'
    end as fix,
    ranked[1].worst.file as file,
    ranked[1].worst.line as line,
    usd as at_stake_usd,
    people,
    [one.name for one in ranked] as items
from pooled
where usd >= greatest(getvariable('results_min_usd'), total_usd * getvariable('results_min_pct') / 100)
order by usd desc, ranked[1].name
