-- What inspectors saw when they last looked, and what the rules made of it.
create schema inspected;

-- A hash of each table's rows per project, so that an unchanged inspection writes nothing.
create table inspected.digests (
    table_name varchar,
    project varchar,
    digest ubigint
);

create table inspected.agents (
    project varchar,
    agent varchar,
    names varchar[],
    origin varchar,
    file varchar,
    is_lead boolean,
    runtime varchar,
    runtime_fallback varchar[],
    model varchar,
    tools varchar[],
    max_cost_usd double
);

create table inspected.lead_patterns (
    project varchar,
    pattern varchar
);

-- Runs with equal results share one `result_id`, so that a rerun adds a single row.
create table raw.runs (
    run_id ubigint,
    result_id ubigint,
    ran_at timestamptz,
    since timestamptz,
    until timestamptz,
    tz varchar,
    project varchar,
    audits varchar[]
);

-- `projects` is NULL when the check covered every project.
create table raw.checks (
    result_id ubigint,
    rule varchar,
    status varchar,
    reason varchar,
    projects varchar[]
);

create table raw.findings (
    result_id ubigint,
    rule varchar,
    severity varchar,
    project varchar,
    subject varchar,
    message varchar,
    fix varchar,
    file varchar,
    line bigint,
    fingerprint varchar,
    identity varchar,
    state varchar,
    first_seen date,
    ignored_because varchar,
    evidence json
);
