-- title: Retired file is still there
-- severity: err
-- needs: retired_files
-- fix: `AGENTIC.md` is a retired file from the old Agent OS model. Delete it — its content has been replaced by `CLAUDE.md` and the orchestrator skill.
-- private: none
-- section: retirement
--
-- Phases 5a and 5b. An agent that comes across AGENTIC.md or the report-track-status skill follows
-- instructions that contradict the current ones.
-- False positives: an AGENTIC.md that belongs to another tool.
select
    project,
    path as subject,
    format('{} is retired but still exists', path) as message,
    case when path != 'AGENTIC.md' then
        '`report-track-status` is a retired skill. Delete `claude/skills/report-track-status/` — it has been '
        || 'replaced by `/track-status`.'
    end as fix,
    file
from inspected.install_files
where project in (from inspected_projects)
    and path in ('AGENTIC.md', 'claude/skills/report-track-status/')
    and state != 'missing'
order by project, path
