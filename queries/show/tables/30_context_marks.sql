-- title: Rebuilds and compactions
-- about: Where the lead's cache was rebuilt, and where its context was compacted.
-- shown: 20
-- figure: rebuild_usd
select * exclude (is_marked)
from (
    select
        row_number() over (order by ts, line) as call, ts as called_at, turn as prompt,
        case
            when is_compacted then 'compaction'
            when rebuild_reason = 'idle' then 'rebuild after a break of ' || span(gap_s)
            else 'rebuild ' || coalesce(rebuild_in_words(rebuild_reason), '(' || rebuild_reason || ')')
        end as event,
        context_tokens, rebuild_usd,
        is_compacted or rebuild_reason not in ('granularity', 'no-cache') as is_marked
    from window_contexts
    where not is_subagent
)
where is_marked
order by call
