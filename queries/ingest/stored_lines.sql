-- The span of time that the stored yakOS lines cover, and the last place in the reading order.
select min(first_ts) as first_ts, max(last_ts) as last_ts, coalesce(max(last_order), 0) as last_order
from (
    select min(ts) as first_ts, max(ts) as last_ts, max(log_order) as last_order from raw.yakos_events
    union all
    select min(ts), max(ts), max(log_order) from raw.hook_events
    union all
    select null, null, max(log_order) from raw.receipts
)
