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
