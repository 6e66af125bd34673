-- A response counts once, at its largest, and is credited to the earliest transcript. A lead's copy
-- wins over a child's, which is a replay. A row of an older release has no sizes, and gives way to a new read.
with copies as (
    select
        *,
        min(file_born_at) over (partition by key, thread_key) as thread_born_at,
        output_bytes is null as is_old
    from rivals
),
credited as (
    select key, thread_key, in_child, ts, path, file_born_at, source_id, line
    from copies
    qualify row_number() over (partition by key order by in_child, ts, thread_born_at, thread_key, is_old, file_born_at, line) = 1
),
-- That a call was a compaction's may only show in a later read.
described as (
    select key, previous_key, branch, turn, skill, client_version, started_at, prompt_bytes, follows_compaction, stands_alone, is_total
    from copies
    qualify row_number() over (partition by key order by is_old, in_child, ts, stands_alone desc, file_born_at, thread_key, line) = 1
),
largest as (
    select
        key, model, price_model, speed, price_factor, cost_usd, overlaps_calls, is_output_only, lacks_input,
        input_tokens, output_tokens, cache_read_tokens, cache_write_5m_tokens, cache_write_1h_tokens
    from copies
    qualify row_number() over (partition by key order by in_child, output_tokens desc, is_old, overlaps_calls desc, ts, file_born_at) = 1
),
summed as (
    select
        key,
        coalesce(bool_or(output_is_final) filter (not is_old), bool_or(output_is_final)) as output_is_final,
        max(output_bytes) as output_bytes,
        max(fees_usd) as fees_usd,
        max(request_key) as request_key,
        max(cache_miss_reason) as cache_miss_reason
    from copies
    group by key
),
-- A replay has times of its own.
finished as (
    select key, max(finished_at) as finished_at from copies semi join credited using (key, thread_key) group by key
)
from credited join described using (key) join largest using (key) join summed using (key) join finished using (key)
