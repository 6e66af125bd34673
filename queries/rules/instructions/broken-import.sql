-- title: Instructions import a file that does not exist
-- severity: warn
-- needs: imports
-- fix: Correct the path, which starts from the importing file's folder, or delete the import. Put it in backticks if it is no import.
-- private: subject as path
--
-- Claude Code and Gemini CLI load the file after each `@`. When it is missing they go on without it,
-- so agents lack instructions that everyone thinks they have. Files that git ignores are absent on
-- purpose, and a project's imports of files outside it are not followed.
-- False positives: a package whose name ends like a file's, written without backticks.
select
    project,
    anchor as subject,
    format('`{}` loads nothing: {}', redactable('file', anchor), redactable('detail', arg_min(reason, line))) as message,
    'These imports load nothing' as common_cause,
    redactable('file', anchor) || coalesce(' (perhaps ' || redactable('file', arg_min(successor, line)) || ')', '') as in_short,
    file,
    min(line) as line,
    arg_min(removed_in, line) as removed_in,
    arg_min(successor, line) as successor
from instruction_anchors
where project in (from inspected_projects)
    and verdict = 'stale'
    and kind = 'import'
group by project, file, anchor
order by project, file, line, anchor
