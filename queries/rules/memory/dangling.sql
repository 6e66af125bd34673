-- title: Index lists a file that does not exist
-- severity: err
-- needs: memory_index
-- fix: Restore the file, or correct or remove its line in MEMORY.md.
-- private: subject as path
-- section: missing notes
--
-- The agent is told that a memory exists, and fails when it tries to read it. Links to what git
-- ignores are absent on purpose, and are left out.
-- False positives: an entry for a file that exists only on a teammate's machine.
with entries as (
    select *, parse_filename(name) as file_name from inspected.memory_entries where project in (from inspected_projects)
),
unlisted as (
    select project, index_file, file_name, string_agg(name, ' or ' order by name) as namesakes
    from entries
    where line is null
    group by all
)
select
    project,
    name as subject,
    format(
        '{} lists {}, which does not exist{}',
        redactable('file', index_file, shown := parse_filename(index_file)),
        redactable('file', name),
        coalesce('; it may mean ' || redactable('file', namesakes), '')
    ) as message,
    redactable('file', index_file, shown := parse_filename(parse_dirpath(index_file)) || '/' || parse_filename(index_file)) || if(
        namesakes is null,
        ' lists files that do not exist',
        ' lists files under the wrong folder'
    ) as common_cause,
    redactable('file', name) || coalesce(' (perhaps ' || redactable('file', namesakes) || ')', '') as in_short,
    index_file as file,
    min(line) as line
from entries
left join unlisted using (project, index_file, file_name)
where entries.file is null
group by project, index_file, name, namesakes
order by project, index_file, line
