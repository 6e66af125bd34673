-- What is needed to count a call once when several files tell of it.
alter table raw.responses add column if not exists is_restated boolean;
alter table raw.responses add column if not exists borrowed_output_tokens bigint;
alter table raw.responses add column if not exists enclosing_key ubigint;
