-- The instruction files that Codex does not read to their end, in a session that starts in `folder`.
create table inspected.instruction_cuts (
    project varchar,
    file varchar,
    instruction_file varchar,
    folder varchar,
    line bigint,
    bytes bigint,
    lost_bytes bigint,
    chain_bytes bigint,
    limit_bytes bigint
);
