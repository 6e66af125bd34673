-- title: Memory file is not in the index
-- severity: warn
-- needs: memory_index
-- fix: Add a line for it to MEMORY.md, or delete the file.
-- private: subject as path
-- section: unlisted notes
--
-- An agent loads only the index, so it never learns of a file that the index does not list. A link,
-- a wiki link, the whole file name or its stem in backticks lists a file; a link to its folder does
-- not. A file that is empty, or that another index leads to, is left out. So is one that the index
-- lists under the wrong folder, which memory/dangling reports. In a subfolder of ten or more files,
-- none of them listed, it is a note, since such records are usually kept out of the index on purpose.
-- False positives: files that are meant to be reached only from another topic file.
with record_folders as (
    select project, parse_dirpath(file) as folder
    from inspected.memory_entries
    where contains(name, '/')
    group by all
    having count(*) >= 10 and count(line) = 0
)
select
    project,
    name as subject,
    format(
        '{} is not listed in {}{}',
        redactable('file', name),
        redactable('file', index_file, shown := parse_filename(index_file)),
        coalesce(', though ' || redactable('file', linked_from) || ' links to it', '')
    ) as message,
    if((project, parse_dirpath(file)) in (select (project, folder) from record_folders), 'info', null) as severity,
    redactable('file', index_file, shown := parse_filename(parse_dirpath(index_file)) || '/' || parse_filename(index_file)) || ' does not list' as common_cause,
    file,
    index_file
from inspected.memory_entries
anti join (select project, index_file, parse_filename(name) as listed from inspected.memory_entries where file is null) as broken
    on broken.project = memory_entries.project and broken.index_file = memory_entries.index_file and listed = parse_filename(name)
where project in (from inspected_projects)
    and line is null
order by project, file
