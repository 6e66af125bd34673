-- Agent memory as it was last inspected.

-- `line_ends` holds the length of the index up to the end of each line, in UTF-16 units.
create table inspected.memory_sets (
    project varchar,
    folder varchar,
    index_file varchar,
    topic_files bigint,
    line_ends bigint[]
);

-- A topic file has a `file`, an entry of the index has a `line`, and all is well when a row has both.
create table inspected.memory_entries (
    project varchar,
    index_file varchar,
    name varchar,
    file varchar,
    line bigint,
    linked_from varchar
);

create table inspected.anchors (
    project varchar,
    memory_file varchar,
    line bigint,
    anchor varchar,
    kind varchar,
    verdict varchar,
    reason varchar,
    removed_in varchar,
    removed_at timestamptz,
    successor varchar,
    suspicion integer,
    is_dangling boolean,
    file varchar
);
