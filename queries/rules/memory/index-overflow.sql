-- title: Index is too long to be loaded whole
-- severity: warn
-- needs: memory_index
-- fix: Shorten MEMORY.md to one brief line an entry, and move the detail into topic files.
-- private: subject as path
-- section: index size
-- setting: memory_index_lines = 200 # how many lines of MEMORY.md an agent loads
-- setting: memory_index_units = 25000 # how much of MEMORY.md an agent loads, in UTF-16 units
--
-- Claude Code loads the start of the index and cuts it at a whole line. New entries are appended,
-- so it is the newest memories that are lost.
-- False positives: agents with other limits.
with indexes as (
    select
        project,
        index_file,
        len(line_ends) as lines,
        line_ends[-1] as units,
        least(
            getvariable('memory_index_lines'),
            len([ending for ending in line_ends if ending <= getvariable('memory_index_units')])
        ) as loaded_lines
    from inspected.memory_sets
    where project in (from inspected_projects)
),

overflows as (
    select indexes.*, list(name order by line, name) filter (name is not null) as lost_entries
    from indexes
    left join inspected.memory_entries as entries
        on entries.project = indexes.project
        and entries.index_file = indexes.index_file
        and entries.line > loaded_lines
    where lines > loaded_lines
    group by all
)

select
    project,
    redactable('file', index_file, shown := parse_filename(index_file)) as subject,
    format(
        '{} has {} and {:,} characters, and is loaded only up to line {}{}',
        redactable('file', index_file, shown := parse_filename(index_file)),
        counted(lines, 'line'),
        units,
        loaded_lines,
        coalesce('; the agent never sees ' || array_to_string([redactable('file', entry) for entry in lost_entries], ', '), '')
    ) as message,
    index_file as file,
    loaded_lines + 1 as line,
    coalesce(lost_entries, []) as lost_entries
from overflows
order by project, index_file
