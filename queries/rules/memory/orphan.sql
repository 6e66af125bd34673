-- title: Memory file is not in the index
-- severity: warn
-- needs: memory_index
-- fix: Add a line for it to MEMORY.md, or delete the file.
--
-- An agent loads only the index, so it never learns of a file that the index does not list. A link,
-- a wiki link or the whole file name lists a file; a link to its folder does not.
-- False positives: files that are meant to be reached only from another topic file.
select
    project,
    name as subject,
    format(
        '{} is not listed in {}{}',
        name,
        parse_filename(index_file),
        coalesce(', though ' || linked_from || ' links to it', '')
    ) as message,
    file,
    index_file
from inspected.memory_entries
where project in (from inspected_projects)
    and line is null
order by project, file
