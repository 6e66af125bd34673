-- What the lead's latest call was charged by, and when the lead was last compacted.
select
    model, speed, price_factor, ts, start_tokens,
    list_contains(getvariable('view.priced_paths')::varchar[], path) is true as is_projects,
    (select max(ts) from raw.session_events where kind = 'compaction' and thread_key = latest.thread_key) as compacted_at
from lead_calls as latest
order by ts desc, step desc
limit 1
