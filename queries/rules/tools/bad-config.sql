-- title: Policy or server entry has a mistake
-- severity: warn
-- needs: tool_files
-- fix: Correct the entry.
-- private: message, fix
--
-- Clients skip a faulty entry, often without a word, and a faulty policy grants other than it seems to.
-- They also pass over servers in a file or under a key that they do not read, such as `~/.claude/mcp.json`.
-- A file that cannot be parsed at all also ends the run with status 2.
-- A variable that is unset in this shell is a note, and so is a policy that lists no tools.
-- False positives: a variable that is set where the agent client runs, but not where the audit does, as under cron,
-- and a file that Claude Code is given with `--mcp-config`.
select
    project,
    coalesce(tool, redactable('file', file, shown := parse_filename(file))) as subject,
    if(is_note, 'info', null) as severity,
    message,
    fix,
    file,
    line,
    regexp_replace(message, '\d+', '', 'g') as identity
from inspected.tool_faults
where project in (from inspected_projects)
order by project, file, line, message
