-- These tables hold what `src/profile` makes of the calls, in tokens and time. They follow from the other tables.
-- `session_key` is a hash of the session's id, by which a session's rows are replaced.

-- One row per model call whose input is known. Its context is the start, what it carried, and what entered.
create table raw.steps (
    session_key ubigint,
    key ubigint,
    ts timestamptz,
    step bigint,
    stretch ubigint,
    scale double,
    start_tokens bigint,
    kept_tokens bigint,
    rebuilt_tokens bigint,
    rebuild_reason varchar,
    is_compacted boolean,
    gap_s double,
    lifetime_s bigint,
    carried_prompt double,
    carried_tool_result double,
    carried_own_output double,
    carried_summary double,
    carried_unsplit double,
    entered_prompt double,
    entered_tool_result double,
    entered_own_output double,
    entered_summary double,
    entered_unsplit double
);

-- From `step` on, each step of the stretch holds `size` times its own scale in tokens of this tool call's result.
create table raw.carried_results (
    session_key ubigint,
    stretch ubigint,
    step bigint,
    tool_key ubigint,
    size double
);

-- The time that one piece of work began to take within one minute of the clock.
create table raw.spent_time (
    session_key ubigint,
    ts timestamptz,
    thread_key ubigint,
    path varchar,
    branch varchar,
    turn bigint,
    call_key ubigint,
    activity varchar,
    item varchar,
    micros bigint
);

drop macro table if exists raw.context_steps;
drop macro table if exists raw.money_ledger;
drop macro table if exists raw.time_ledger;
