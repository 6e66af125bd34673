-- title: Index lists a file that does not exist
-- severity: err
-- needs: memory_index
-- fix: Restore the file, or correct or remove its line in MEMORY.md.
--
-- The agent is told that a memory exists, and fails when it tries to read it. Links to what git
-- ignores are absent on purpose, and are left out.
-- False positives: an entry for a file that exists only on a teammate's machine.
select
    project,
    name as subject,
    format('{} lists {}, which does not exist', parse_filename(index_file), name) as message,
    index_file as file,
    min(line) as line
from inspected.memory_entries
where project in (from inspected_projects)
    and memory_entries.file is null
group by project, index_file, name
order by project, index_file, line
