-- title: Canonical skill is not installed
-- severity: err
-- needs: manifest, installed_skills
-- fix: Run `/update-agent-os` to install missing or stale-named skills.
-- private: none
-- section: skills
-- required: true
--
-- Phase 1. Each skill in the manifest needs a SKILL.md under ~/.claude/skills. A copy under a name
-- that the manifest has renamed away does not answer to the command that other skills call.
-- False positives: skills that come from a plugin or the project's .claude/skills instead.
select
    project,
    skill as subject,
    case
        when former_names = [] then format('{} is not installed', skill)
        else format('{} is installed only under the stale name {}', skill, array_to_string(former_names, ' and '))
    end as message,
    file,
    former_names as installed_as
from inspected.install_skills
where project in (from inspected_projects)
    and in_manifest
    and not is_installed
    and later_names = []
order by project, skill
