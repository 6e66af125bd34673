-- section: Installation
-- title: Agent OS installation
-- audit: install
-- about: What is installed today, against the manifest's lists of skills and agents.
with skills as (
    select
        project,
        count(*) filter (in_manifest) as expected,
        count(*) filter (in_manifest and (is_installed or later_names != [])) as installed,
        count(canonical_hash) as compared,
        count(canonical_hash) filter (canonical_hash is distinct from installed_hash) as drifted
    from inspected.install_skills
    group by project
),
roster as (
    select project, count(*) as expected, count(*) filter (is_present) as installed
    from inspected.install_agents
    where in_roster
    group by project
)
select
    short_name(project) as project,
    manifest_release as release,
    coalesce(manifest_source, 'none') as manifest,
    skills.installed || ' of ' || nullif(skills.expected, 0) as skills_installed,
    skills.drifted || ' of ' || nullif(skills.compared, 0) as skills_drifted,
    roster.installed || ' of ' || roster.expected as agents_installed,
    claude_version as claude_code,
    stamped_on as last_recorded_pass
from inspected.installations
left join skills using (project)
left join roster using (project)
where installations.project in (from inspected_projects)
order by installations.project
