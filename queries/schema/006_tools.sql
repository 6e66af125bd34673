-- Which tools a project allows, which servers are configured, and how they answered.
-- `key` is a tool's name in lower case with `_` for all but letters and digits. It joins the policy
-- to the clients' files and to calls, which each spell a name in their own way.
create table inspected.tool_grants (
    project varchar,
    tool varchar,
    key varchar,
    level varchar,
    holder varchar,
    is_mcp boolean,
    scopes varchar[],
    health_endpoint varchar,
    credential_env varchar,
    file varchar,
    line bigint
);

create table inspected.tool_servers (
    project varchar,
    tool varchar,
    key varchar,
    client varchar,
    scope varchar,
    state varchar,
    transport varchar,
    target varchar,
    variables varchar[],
    file varchar,
    line bigint
);

-- `tool` is NULL when the fault belongs to the file as a whole.
create table inspected.tool_faults (
    project varchar,
    tool varchar,
    message varchar,
    fix varchar,
    file varchar,
    line bigint
);

create table raw.probes (
    ts timestamptz,
    project varchar,
    tool varchar,
    key varchar,
    client varchar,
    status varchar,
    auth varchar,
    latency_ms double,
    startup_ms double,
    transport varchar,
    target varchar,
    protocol varchar,
    server varchar,
    tool_count bigint,
    http_status bigint,
    cause varchar,
    detail varchar,
    tried varchar[],
    remedy varchar,
    file varchar,
    line bigint
);

-- What the latest audit saw, so that no rule mistakes an earlier probe for today's health.
-- Without --probe every row is `unknown` and has no `ts`.
create table inspected.tool_health as from raw.probes;
