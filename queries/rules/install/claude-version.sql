-- title: Claude Code is older than Agent OS recommends
-- severity: info
-- needs: claude_version
-- fix: Run `claude update`.
-- private: none
-- section: client version
-- setting: min_claude_version = "2.1.172" # the oldest Claude Code that is recommended for autonomous mode
--
-- Phase 7. The parts of a version are compared as numbers, so 2.1.99 is older than 2.1.172.
-- False positives: a second, older claude that comes first on this PATH.
select
    project,
    'claude' as subject,
    format(
        'Claude Code v{}+ recommended for autonomous mode (detected: v{})',
        getvariable('min_claude_version'),
        claude_version
    ) as message,
    claude_version as detected
from inspected.installations
where project in (from inspected_projects)
    and string_split(claude_version, '.')::bigint[] < regexp_extract_all(getvariable('min_claude_version'), '\d+')::bigint[]
order by project
