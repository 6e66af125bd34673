-- title: Memory index and memory files disagree
-- severity: warn
-- needs: memory_index
-- fix: Add the missing line to MEMORY.md, or delete the file.
-- private: subject as path
-- section: index parity
-- gives_way_to: memory/orphan, memory/dangling
--
-- The same comparison as memory/orphan and memory/dangling, over the canonical and the secondary
-- memory. When both audits run, a fault is reported once, by the memory audit. A secondary folder
-- without an index answers to the canonical one.
-- False positives: files that are meant to be reached only from another topic file.
with entries as (
    from inspected.brain_entries
    where project in (from inspected_projects)
)

select
    entries.project,
    name as subject,
    format(
        '{} is not listed in {}{}',
        redactable('file', name),
        redactable('file', index_file, shown := parse_filename(index_file)),
        coalesce(', though ' || redactable('file', linked_from) || ' links to it', '')
    ) as message,
    'warn' as severity,
    if(action is null, null, 'Run `retrolog audit brain --fix` to add its line to the index.') as fix,
    entries.file,
    null as line,
    'memory/orphan' as same_as,
    if(action is null, 2, 1) as tier,
    ['List it in the index, with a copy beside the index if it has none.', 'Delete the file.'] as options
from entries
left join inspected.brain_fixes as fixes
    on fixes.project = entries.project
    and fixes.file = entries.file
where line is null
    -- A file that is listed under the wrong folder is reported by that line alone.
    and (action is not null or (entries.project, index_file, parse_filename(name)) not in (
        select (project, index_file, parse_filename(name)) from entries where file is null
    ))

union all
select
    project,
    name,
    format('{} lists {}, which does not exist', redactable('file', index_file, shown := parse_filename(index_file)), redactable('file', name)),
    'err',
    'Restore the file, or correct or remove its line in MEMORY.md.',
    index_file,
    min(line),
    'memory/dangling',
    2,
    ['Restore the file.', 'Correct or remove its line in the index.']
from entries
where file is null
group by project, index_file, name
order by project, file, line
