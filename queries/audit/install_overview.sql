-- What the install report says of a project besides its findings.
select
    manifest_origin,
    manifest_release,
    claude_version,
    getvariable('min_claude_version') as min_claude_version,
    (select count(canonical_hash) from inspected.install_skills where project = $1) as skills_compared
from inspected.installations
where project = $1
