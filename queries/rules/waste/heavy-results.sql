-- title: Files or tools' output filled the context
-- severity: info
-- needs: priced-calls
-- fix: Nothing to change: shorter results often cost more, since the agent then makes more calls. `retrolog tune` says whether compacting earlier would pay.
-- private: none
-- opens: cause = 'tool results'
-- resolved_when: has_fallen(earlier, (
-- resolved_when:     select sum(api_equivalent_usd) from window_ledger
-- resolved_when:     where cause = 'tool-result' and list_contains((earlier.evidence -> 'items')::varchar[], item)
-- resolved_when: ), null) and (earlier.evidence ->> 'results') is not null
-- setting: results_min_usd = 5 # The least that the results must have cost.
-- setting: results_min_pct = 5 # The least share of all money in the window.
-- setting: large_result_bytes = 4000 # A result this large counts as large; a file or task needs one.
--
-- What a tool returns is paid for again with every later call of the session. The stake is what it cost to
-- carry the five most expensive files of a project, or the output of its five most expensive tasks and tools. It is a
-- note, since the store does not tell whether the agent could have done with less. Checkouts with the same folder
-- name count as one project.
-- False positives: the file that the week's work was about.
with total as (select sum(api_equivalent_usd) as total_usd from window_ledger),
paid as (
    select parse_filename(project) as folder, item, sum(api_equivalent_usd) as usd,
        min(named) as named, list(distinct person) as persons, list(distinct project) as projects, if(count(distinct project) = 1, min(project), null) as only_project
    from window_items
    where cause = 'tool-result'
    group by folder, item
    having usd >= getvariable('results_min_usd') / 5
),
-- A result may have entered the context before the window.
results as (
    select
        parse_filename(project) as folder, concat_ws(' ', tool, coalesce(relative_path, task)) as item,
        bool_or(kind = 'read') as is_file, min(tool) as tool,
        count(*) as calls, max(result_bytes) as largest, arg_max(struct_pack(file, line), (result_bytes, call_id)) as worst
    from tool_calls
    where session_id in (select session_id from window_ledger) and ts < getvariable('until')
        and (kind in ('shell', 'mcp', 'web') or kind = 'read' and not regexp_matches(relative_path, '^(/|~|[A-Za-z]:)'))
    group by folder, item
    having max(result_bytes) >= getvariable('large_result_bytes')
),
items as (
    select *, coalesce(named, tool) as shown
    from paid
    join results using (folder, item)
    qualify row_number() over (partition by folder, is_file order by usd desc, item) <= 5
),
pooled as (
    select
        folder, is_file, sum(usd) as usd, sum(calls) as results, len(list_distinct(flatten(list(persons)))) as people,
        list_distinct(flatten(list(projects))) as projects,
        if(count(distinct only_project) = 1 and count(only_project) = count(*), min(only_project), null) as only_project,
        list(format('`{}` ({} for {})', shown, dollars(items.usd), counted(calls, if(is_file, 'read', 'call'))) order by items.usd desc, item) as ranked,
        list(item order by items.usd desc, item) as items,
        arg_max(worst, (largest, item)) as worst
    from items
    group by folder, is_file
)
select
    coalesce(getvariable('scope'), only_project) as project,
    if(is_file, 'files', 'output') as subject,
    if(project is null, folder, null) as identity,
    format(
        'Carrying {} through the context{} cost {}, {} of the total: {}',
        if(is_file, counted(len(items), 'file'), 'the output of ' || counted(len(items), 'task')), if(project is null, in_folder(folder), ''),
        dollars(usd), percent(usd, total_usd), in_words(ranked)
    ) as message,
    worst.file as file,
    worst.line as line,
    usd as at_stake_usd,
    results,
    people,
    projects,
    items
from pooled, total
where usd >= greatest(getvariable('results_min_usd'), total_usd * getvariable('results_min_pct') / 100)
order by usd desc, folder, is_file
