-- The facts that follow_threads.sql judges. Only a model call has `is_call` and `started_at`.
create or replace temp table staged_facts (
    key ubigint, thread_key ubigint, ts timestamptz, path varchar, source_id ubigint, is_call boolean, started_at timestamptz
);
