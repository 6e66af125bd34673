-- The facts that a retrospective needs. Rows whose logs are gone keep NULL in the new columns.

-- `prompt_bytes` is the text other than tool results that entered the context since `previous_key`.
-- A row with `is_total` sums up calls that its source does not log one by one.
alter table raw.responses add column previous_key ubigint;
alter table raw.responses add column branch varchar;
alter table raw.responses add column turn bigint;
alter table raw.responses add column skill varchar;
alter table raw.responses add column client_version varchar;
alter table raw.responses add column started_at timestamptz;
alter table raw.responses add column finished_at timestamptz;
alter table raw.responses add column output_bytes bigint;
alter table raw.responses add column prompt_bytes bigint;
alter table raw.responses add column follows_compaction boolean;
alter table raw.responses add column stands_alone boolean;
alter table raw.responses add column is_total boolean;
alter table raw.responses add column cache_miss_reason varchar;
alter table raw.responses add column fees_usd double;
alter table raw.responses add column cost_usd double;

-- `id_hash` is the hash of the id as logged, which is also the key unless the id is one that can recur.
-- Where a later line knows better than an earlier one, its fact has a higher `revision`.
alter table raw.tool_uses add column id_hash ubigint;
alter table raw.tool_uses add column response_key ubigint;
alter table raw.tool_uses add column kind varchar;
alter table raw.tool_uses add column task varchar;
alter table raw.tool_uses add column branch varchar;
alter table raw.tool_uses add column turn bigint;
alter table raw.tool_uses add column skill varchar;
alter table raw.tool_uses add column client_version varchar;
alter table raw.tool_uses add column revision bigint;

update raw.tool_uses
set kind = case
    when launched_agent is not null then 'dispatch'
    when starts_with(tool, 'mcp__') then 'mcp'
    when tool in ('Edit', 'MultiEdit', 'Write', 'NotebookEdit', 'apply_patch') then 'edit'
    when tool = 'Read' then 'read'
    when command is not null then 'shell'
end;

-- `began_at` is when the tool began to run, where the log shows that it first waited for a person.
alter table raw.tool_results add column began_at timestamptz;
alter table raw.tool_results add column result_bytes bigint;
alter table raw.tool_results add column error_signature varchar;
alter table raw.tool_results add column lines_added bigint;
alter table raw.tool_results add column lines_removed bigint;
alter table raw.tool_results add column revision bigint;

alter table raw.threads add column repository varchar;
alter table raw.paths add column repository varchar;
alter table raw.sources add column client_version varchar;
alter table raw.sources add column without_usage bigint;
alter table raw.sources add column last_at timestamptz;
alter table raw.session_dispatches add column branch varchar;
alter table raw.session_dispatches add column lacks_child boolean;
alter table raw.thread_owners add column turn bigint;
alter table raw.prices add column valid_from date;
alter table raw.prices add column valid_to date;
alter table raw.findings add column at_stake_usd double;
alter table raw.findings add column at_stake_s double;

-- `starts_plan` marks the prompt by which the client goes on with a plan that was approved.
create table raw.session_events (
    key ubigint,
    thread_key ubigint,
    ts timestamptz,
    in_child boolean,
    path varchar,
    branch varchar,
    kind varchar,
    turn bigint,
    bytes bigint,
    duration_s double,
    starts_plan boolean,
    revision bigint,
    file_born_at timestamptz,
    source_id ubigint,
    line bigint
);

-- A name that belongs to a session: a skill or MCP tool that it was offered, a pull request, or its title.
create table raw.session_names (
    key ubigint,
    thread_key ubigint,
    ts timestamptz,
    path varchar,
    kind varchar,
    name varchar,
    source_id ubigint
);

create table raw.rate_limits (
    key ubigint,
    thread_key ubigint,
    ts timestamptz,
    path varchar,
    name varchar,
    plan varchar,
    window_s bigint,
    used_pct double,
    resets_at timestamptz,
    source_id ubigint
);
