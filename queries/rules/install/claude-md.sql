-- title: CLAUDE.md is not the lean bootstrap
-- severity: err
-- needs: claude_md
-- fix: Take what is lacking from the template in section 4a of `~/.claude/skills/install-agent-scaffold/SKILL.md`.
-- private: none
-- section: bootstrap
-- setting: bootstrap_headings = ["Team", "Orchestrator Behavior", "Tech Stack"] # the second-level headings that CLAUDE.md must have
--
-- Phase 3. The old, long CLAUDE.md describes roles and files that Agent OS no longer has. A heading may
-- have further words after the required ones.
-- False positives: a file that names AGENTIC.md only to say that it is gone, or one kept as .claude/CLAUDE.md.
with judged as (
    select
        *,
        list_filter(
            getvariable('bootstrap_headings'),
            lambda wanted: list_filter(
                headings,
                lambda heading: regexp_matches(heading, '(?i)^\W*' || regexp_escape(wanted) || '(\W|$)')
            ) = []
        ) as missing_headings
    from inspected.install_files
    where project in (from inspected_projects)
        and path = 'CLAUDE.md'
)
select
    project,
    path as subject,
    case
        when state != 'present' then 'CLAUDE.md is ' || state
        when legacy_markers != []
            then format('CLAUDE.md is in the legacy format: it contains "{}"', array_to_string(legacy_markers, '", "'))
        else format('CLAUDE.md lacks "## {}"', array_to_string(missing_headings, '", "## '))
    end as message,
    case when legacy_markers != [] then
        'Migrate manually: back up your customizations, replace CLAUDE.md with the template in section 4a of '
        || '`~/.claude/skills/install-agent-scaffold/SKILL.md`, put the customizations back, and check again.'
    end as fix,
    file,
    legacy_line as line,
    legacy_markers,
    missing_headings
from judged
where state != 'present'
    or legacy_markers != []
    or missing_headings != []
order by project
