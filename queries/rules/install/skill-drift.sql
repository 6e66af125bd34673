-- title: Installed skill differs from the repository's copy
-- severity: warn
-- needs: canonical_skills
-- fix: Compare the two copies, then run `/update-agent-os` to bring the installed one into line.
-- private: none
-- section: drift
--
-- Phase 1b. Agents follow the installed copy, whatever the one under claude/skills says. The hash that
-- the updater noted at install time tells which of them moved. With --strict this is an error, except
-- for a missing copy that install/skill-missing already counts.
-- False positives: a skill that you tailored on purpose, and copies that differ only in line ends.
with drifted as (
    select
        *,
        case
            when installed_hash is null then 'missing'
            when base_hash is null then null
            when installed_hash = base_hash then 'behind'
            when canonical_hash = base_hash then 'edited locally'
            else 'edited locally and behind'
        end as cause,
        in_manifest and not is_installed and later_names = [] as is_counted_as_missing
    from inspected.install_skills
    join inspected.installations using (project)
    where project in (from inspected_projects)
        and canonical_hash is not null
        and canonical_hash is distinct from installed_hash
)
select
    project,
    skill as subject,
    format(
        '{} {} (canonical: {} lines, installed: {})',
        skill,
        coalesce('is ' || cause, 'differs from the canonical copy'),
        canonical_lines,
        coalesce(installed_lines || ' lines', 'MISSING')
    ) as message,
    case when is_strict and not is_counted_as_missing then 'err' end as severity,
    case
        when cause in ('missing', 'behind') then 'Run `/update-agent-os` to install the canonical copy.'
        when cause is not null then 'Move your edits into claude/skills, or drop them with `/update-agent-os`.'
    end as fix,
    file,
    canonical_file,
    canonical_lines,
    installed_lines,
    cause
from drifted
order by project, skill
