-- A project's brain files as they were last inspected.

-- `size` is bytes for a file and Markdown files for a folder, and NULL for what is absent.
create table inspected.brain_files (
    project varchar,
    position integer,
    name varchar,
    path varchar,
    is_folder boolean,
    size bigint,
    modified_at timestamptz
);

-- The version headings of the history. Ranks order versions as numbers; a range has two.
create table inspected.brain_releases (
    project varchar,
    file varchar,
    line bigint,
    version varchar,
    low_rank bigint,
    high_rank bigint,
    skipped varchar[],
    next_lower varchar,
    is_strict boolean
);

-- Terms from before a change that the top pending entry still holds.
create table inspected.brain_leftovers (
    project varchar,
    file varchar,
    line bigint,
    kind varchar,
    term varchar,
    replacement varchar,
    other_line bigint
);

-- As `inspected.memory_entries`, for the canonical and the secondary memory.
create table inspected.brain_entries (
    project varchar,
    index_file varchar,
    name varchar,
    file varchar,
    line bigint,
    linked_from varchar
);

create table inspected.brain_copies (
    project varchar,
    pair varchar,
    name varchar,
    file varchar,
    is_canonical boolean,
    digest varchar
);

create table inspected.brain_references (
    project varchar,
    file varchar,
    line bigint,
    section varchar,
    names_plan boolean
);

create table inspected.brain_plan_sections (
    project varchar,
    file varchar,
    section varchar
);

create table inspected.brain_ordinals (
    project varchar,
    file varchar,
    line bigint,
    written varchar,
    number bigint,
    last_shipped bigint,
    is_supplied boolean
);

-- The Tier 1 fixes that are still to make, by the subject and file of their finding, and as diffs.
create table inspected.brain_fixes (
    project varchar,
    subject varchar,
    file varchar,
    action varchar
);

create table inspected.brain_diffs (
    project varchar,
    diff varchar
);

-- A hash of the brain files at the last run, for `--scheduled`.
create table inspected.brain_runs (
    project varchar,
    digest varchar
);
