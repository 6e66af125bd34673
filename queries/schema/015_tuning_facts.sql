alter table raw.responses add column disturbance varchar;

alter table raw.tool_uses add column typed_programs varchar;
alter table raw.tool_uses add column timeout_s double;
alter table raw.tool_uses add column is_wait boolean;
alter table raw.tool_uses add column awaited_key ubigint;

-- A row whose log is gone has only its name to tell by. Nearly every write_stdin sends nothing.
update raw.tool_uses set is_wait = true where tool in ('TaskOutput', 'BashOutput', 'wait', 'wait_agent', 'write_stdin');

alter table raw.tool_results add column was_asked boolean;
alter table raw.tool_results add column left_at timestamptz;

alter table raw.session_events add column hook varchar;
alter table raw.session_events add column task varchar;

-- The size of something that was in a thread's context before its first call.
create table raw.start_parts (
    key ubigint,
    thread_key ubigint,
    ts timestamptz,
    path varchar,
    kind varchar,
    name varchar,
    bytes bigint,
    source_id ubigint
);

-- Every call now has a row here. One whose input is not known has only its purpose.
alter table raw.steps add column purpose varchar;

-- What `src/profile` makes of those parts. The tokens of a thread's items add up to `start_tokens`.
create table raw.start_items (
    session_key ubigint,
    thread_key ubigint,
    ts timestamptz,
    path varchar,
    kind varchar,
    name varchar,
    bytes bigint,
    tokens bigint,
    start_tokens bigint
);

-- A logged branch that git's history shows to have been merged, at `ts`, by a pull request.
create table raw.merged_branches (
    key ubigint,
    ts timestamptz,
    path varchar,
    branch varchar,
    number bigint,
    first_commit_at timestamptz
);

-- A token count that the log does not give is NULL. Earlier formats stored 0 for it.
update raw.responses
set
    input_tokens = null, cache_read_tokens = null, cache_write_5m_tokens = null, cache_write_1h_tokens = null,
    output_tokens = nullif(output_tokens, 0)
where is_output_only
    or greatest(input_tokens, output_tokens, cache_read_tokens, cache_write_5m_tokens, cache_write_1h_tokens) = 0;

update raw.yakos_events
set input_tokens = null, output_tokens = null, cache_read_tokens = null, cache_write_tokens = null
where list_sum([input_tokens, output_tokens, cache_read_tokens, cache_write_tokens]) = 0;

-- What is needed to count a call once when several files tell of it.
alter table raw.responses add column is_restated boolean;
alter table raw.responses add column borrowed_output_tokens bigint;
alter table raw.responses add column enclosing_key ubigint;
