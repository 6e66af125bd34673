-- title: Memory names a retired skill or agent
-- severity: info
-- needs: sweep
-- fix: Reword or delete the passage, so that agents stop reaching for what is gone.
-- private: subject as reference
-- section: sweep
--
-- Phase 1c, with --sweep. Memory outlives renames. This lists each name that the manifest has renamed
-- away, and each path under claude/agents, claude/skills or claude/hooks that neither the project nor
-- the manifest has.
-- False positives: a retired name that is also a plain word, such as architect, and notes about the rename itself.
select
    project,
    term as subject,
    format('stale term "{}" (not found in current claude/agents/, claude/skills/, or claude/hooks/)', redactable('reference', term)) as message,
    'It is now called ' || redactable('reference', successor) || '; use that name.' as fix,
    file,
    min(line) as line,
    count(*) as mentions,
    successor
from inspected.install_mentions
where project in (from inspected_projects)
    and not is_known
group by project, file, term, successor
order by project, file, min(line), term
