-- What lets a source say how its records are to be linked and counted, without being named in a query.

alter table raw.threads add column default_agent varchar;
alter table raw.threads add column trusts_last_word boolean;
alter table raw.threads add column is_secondhand boolean;

update raw.threads
set
    default_agent = case when source = 'claude' and kind = 'spawned' then 'workflow-subagent' end,
    trusts_last_word = source = 'codex',
    is_secondhand = false;

-- A call that `is_output_only` has 0 for its input, and `lacks_input` until a total holds that.
alter table raw.responses add column overlaps_calls boolean;
alter table raw.responses add column is_output_only boolean;
alter table raw.responses add column lacks_input boolean;
alter table raw.responses add column request_key ubigint;
