-- A response counts once, at its largest, and is credited to the earliest transcript. A lead's copy
-- wins over a child's, which is a replay.
with credited as (
    select
        key, thread_key, in_child, ts, path, file_born_at, source_id, line,
        bool_or(output_is_final) over (partition by key) as output_is_final
    from rivals
    qualify row_number() over (partition by key order by in_child, ts, file_born_at, thread_key, line) = 1
),
largest as (
    select
        key, model, price_model, speed, price_factor,
        input_tokens, output_tokens, cache_read_tokens, cache_write_5m_tokens, cache_write_1h_tokens
    from rivals
    qualify row_number() over (partition by key order by in_child, output_tokens desc, ts, file_born_at) = 1
)
from credited join largest using (key)
