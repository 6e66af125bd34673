-- What the log readers write. The public tables are views over these.
--
-- Every `key` is a hash of content, so stores from several machines can be merged. There are no
-- primary keys: an index on a million hashes would double the size of the store.
create schema raw;

create table raw.meta (
    name varchar,
    value varchar
);

-- One row per generation of a file. A file that is rotated keeps its row under the new name; one
-- that is overwritten gets a new row, and the old one is no longer `current`.
create table raw.sources (
    source_id ubigint,
    -- NULL once the file's project is forgotten or excluded; `file_hash` still recognises it.
    file varchar,
    file_hash ubigint,
    host varchar,
    format varchar,
    parser_version bigint,
    current boolean,
    size_bytes bigint,
    stamp ubigint,
    read_bytes bigint,
    read_lines bigint,
    head_hash ubigint,
    tail_hash ubigint,
    parser_state varchar,
    passed_over bigint,
    read_at timestamptz
);

create table raw.rejects (
    key ubigint,
    source_id ubigint,
    line bigint,
    reason varchar,
    near_ts timestamptz,
    seen_at timestamptz
);

-- Each path as logged, and the project it belongs to.
create table raw.paths (
    path varchar,
    root varchar,
    project varchar
);

-- A finish also holds what its start knew, so that pairing happens once. Naming each
-- column's compression spares a large load from trying them all.
create table raw.yakos_events (
    key ubigint using compression uncompressed,
    log_order bigint using compression bitpacking,
    source_id ubigint using compression bitpacking,
    line bigint using compression bitpacking,
    ts timestamptz using compression bitpacking,
    type varchar using compression dict_fsst,
    agent varchar using compression dict_fsst,
    runtime varchar using compression dict_fsst,
    path varchar using compression dict_fsst,
    model varchar using compression dict_fsst,
    exit_code bigint using compression bitpacking,
    duration_s double using compression alp,
    task_bytes bigint using compression bitpacking,
    output_bytes bigint using compression bitpacking,
    est_input_tokens bigint using compression bitpacking,
    est_output_tokens bigint using compression bitpacking,
    input_tokens bigint using compression bitpacking,
    output_tokens bigint using compression bitpacking,
    cache_read_tokens bigint using compression bitpacking,
    cache_write_tokens bigint using compression bitpacking,
    cost_usd double using compression alp,
    api_equivalent_usd double using compression alp,
    max_cost_usd double using compression alp,
    billing varchar using compression dict_fsst,
    native_session_id varchar using compression dict_fsst,
    conversation_id varchar using compression dict_fsst,
    fallback_from varchar using compression dict_fsst,
    task_preview varchar using compression dict_fsst,
    stderr_tail varchar using compression dict_fsst,
    extra varchar using compression dict_fsst,
    started_at timestamptz using compression bitpacking,
    partner_key ubigint using compression bitpacking
);

-- The starts that no finish has claimed yet.
create table raw.open_starts (
    key ubigint,
    log_order bigint,
    source_id ubigint,
    line bigint,
    ts timestamptz,
    agent varchar,
    runtime varchar,
    path varchar,
    model varchar,
    conversation_id varchar
);

create table raw.hook_events (
    key ubigint,
    log_order bigint,
    source_id ubigint,
    line bigint,
    ts timestamptz,
    type varchar,
    agent varchar,
    path varchar,
    session_id varchar,
    tool varchar,
    file_path varchar,
    command varchar,
    programs varchar,
    spawned_agent varchar,
    extra varchar
);

create table raw.receipts (
    key ubigint,
    log_order bigint,
    source_id ubigint,
    line bigint,
    ts timestamptz,
    path varchar,
    skill varchar,
    timestamp_text varchar,
    sprint varchar,
    version varchar,
    flags varchar,
    extra varchar
);

-- One conversation: a lead's (no `child_id`) or a child's.
create table raw.threads (
    key ubigint,
    source varchar,
    session_id varchar,
    child_id varchar,
    parent_key ubigint,
    kind varchar,
    agent varchar,
    path varchar,
    started_at timestamptz,
    last_at timestamptz,
    headless boolean,
    prompt_hash ubigint,
    launch_key ubigint,
    source_id ubigint
);

-- `file_born_at` breaks the tie between a transcript and its fork, whose lines have equal times.
create table raw.responses (
    key ubigint,
    thread_key ubigint,
    in_child boolean,
    ts timestamptz,
    path varchar,
    model varchar,
    price_model varchar,
    speed varchar,
    price_factor double,
    input_tokens bigint,
    output_tokens bigint,
    cache_read_tokens bigint,
    cache_write_5m_tokens bigint,
    cache_write_1h_tokens bigint,
    output_is_final boolean,
    file_born_at timestamptz,
    source_id ubigint,
    line bigint
);

-- A use that hands work to an agent has `launched_agent`.
create table raw.tool_uses (
    key ubigint,
    thread_key ubigint,
    in_child boolean,
    ts timestamptz,
    path varchar,
    tool varchar,
    input_hash ubigint,
    command varchar,
    programs varchar,
    file_path varchar,
    launched_agent varchar,
    requested_model varchar,
    prompt_hash ubigint,
    file_born_at timestamptz,
    source_id ubigint,
    line bigint
);

create table raw.tool_results (
    key ubigint,
    ts timestamptz,
    outcome varchar,
    error varchar,
    exit_code bigint,
    child_key ubigint,
    in_background boolean,
    duration_s double,
    model varchar,
    source_id ubigint
);

-- Word that a thread has ended: its own, or a notification to its parent.
create table raw.endings (
    key ubigint,
    ts timestamptz,
    thread_key ubigint,
    launch_key ubigint,
    outcome varchar,
    is_own_word boolean,
    duration_s double,
    source_id ubigint
);

-- The three tables below are derived from those above, by queries/ingest/link.sql.
create table raw.session_dispatches (
    dispatch_id varchar,
    source varchar,
    session_id varchar,
    thread_key ubigint,
    started_at timestamptz,
    finished_at timestamptz,
    path varchar,
    agent varchar,
    runtime varchar,
    model varchar,
    outcome varchar,
    duration_s double,
    error varchar,
    source_id ubigint,
    line bigint
);

create table raw.headless_runs (
    dispatch_key ubigint,
    dispatch_id varchar,
    session_id varchar,
    agent varchar,
    has_transcript boolean,
    is_billed boolean
);

create table raw.thread_owners (
    thread_key ubigint,
    source varchar,
    session_id varchar,
    agent varchar,
    dispatch_id varchar,
    is_billed boolean
);

create table raw.prices (
    model varchar,
    speed varchar,
    above_prompt_tokens bigint,
    up_to_prompt_tokens bigint,
    input double,
    output double,
    cache_read double,
    cache_write_5m double,
    cache_write_1h double,
    as_of date,
    origin varchar
);

-- Hashes of what `forget` removed, so that it is not read in again.
create table raw.forgotten (
    key ubigint
);
