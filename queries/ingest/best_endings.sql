-- Most endings are told twice; the first telling has the time, and a later one may have the details.
select
    key,
    min(ts) as ts,
    coalesce(arg_min(thread_key, ts), max(thread_key)) as thread_key,
    arg_min(launch_key, ts) as launch_key,
    coalesce(arg_min(outcome, ts), max(outcome)) as outcome,
    bool_or(is_own_word) as is_own_word,
    arg_min(duration_s, ts) as duration_s,
    coalesce(arg_min(source_id, ts), max(source_id)) as source_id
from rivals
group by key
