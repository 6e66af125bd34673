-- A project's instruction files as they were last inspected, once for each client that loads them.
create table inspected.instruction_files (
    project varchar,
    file varchar,
    client varchar,
    is_always_loaded boolean,
    bytes bigint,
    lines bigint,
    kind varchar,
    imported_by varchar
);

create table inspected.instruction_anchors (
    project varchar,
    instruction_file varchar,
    line bigint,
    anchor varchar,
    kind varchar,
    verdict varchar,
    reason varchar,
    removed_in varchar,
    removed_at timestamptz,
    successor varchar,
    suspicion integer,
    target varchar,
    file varchar
);

alter table inspected.anchors add column is_in_log boolean;

-- The section of the history that a version's heading stands in, counted from the top.
alter table inspected.brain_releases add column list bigint;
