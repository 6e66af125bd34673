-- What the install and receipts audits saw of Agent OS.

-- The last good answer of each registry. Credentials in `url` are removed or masked.
create table raw.fetched_manifests (
    url varchar,
    fetched_at timestamptz,
    body varchar
);

-- `manifest_source` is named, registry, cached or local, and NULL when no manifest lists skills.
create table inspected.installations (
    project varchar,
    manifest_source varchar,
    manifest_origin varchar,
    manifest_release varchar,
    is_strict boolean,
    claude_version varchar,
    stamped_on date
);

-- `former_names` and `later_names` hold only names that are installed. The columns from
-- `canonical_file` on are NULL unless the repository holds a copy to compare with; `base_hash` is the
-- one that the updater noted at install time.
create table inspected.install_skills (
    project varchar,
    skill varchar,
    in_manifest boolean,
    file varchar,
    is_installed boolean,
    former_names varchar[],
    later_names varchar[],
    canonical_file varchar,
    canonical_lines bigint,
    canonical_hash varchar,
    installed_lines bigint,
    installed_hash varchar,
    base_hash varchar
);

-- The roster, and every file in the user's agents folder. The columns from `model` on are NULL unless
-- `is_examined`; a NULL `tools` then means every tool.
create table inspected.install_agents (
    project varchar,
    agent varchar,
    file varchar,
    in_roster boolean,
    is_present boolean,
    former_names varchar[],
    is_examined boolean,
    model varchar,
    tools varchar[],
    disallowed_tools varchar[],
    isolation varchar,
    is_specialist boolean
);

-- `path` is relative to the project, and `state` is missing, empty or present.
create table inspected.install_files (
    project varchar,
    path varchar,
    file varchar,
    state varchar,
    headings varchar[],
    legacy_markers varchar[],
    legacy_line bigint
);

create table inspected.install_tracks (
    project varchar,
    track varchar,
    status varchar,
    owner varchar,
    file varchar,
    line bigint
);

-- Retired names and paths under claude/ in the project's memory, as of a sweep.
create table inspected.install_mentions (
    project varchar,
    file varchar,
    line bigint,
    term varchar,
    is_known boolean,
    successor varchar
);

-- Each receipts file that is not empty, with the numbers of the sprints that its project's plan names.
create table inspected.receipt_files (
    project varchar,
    file varchar,
    current_sprint bigint,
    completed_sprint bigint
);

-- The lines of that file as it is now, where raw.receipts has every line that it ever held. A line that
-- is no receipt has only a `fault`.
create table inspected.receipt_lines (
    project varchar,
    position bigint,
    line bigint,
    fault varchar,
    skill varchar,
    ts timestamptz,
    timestamp_text varchar,
    sprint varchar,
    version varchar,
    flags varchar
);
