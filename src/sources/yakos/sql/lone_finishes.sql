-- Finishes without a start that began near one of the epoch seconds in $1, the first of which is $2.
with near_seconds as materialized (
    select second + slack as began
    from (select unnest($1::json::bigint[]) as second), range(-3, 4) as slacks(slack)
)
select key, ts, duration_s, agent, runtime, path, conversation_id
from raw.yakos_events
semi join near_seconds on began = (epoch_us(ts) / 1e6 - duration_s)::bigint
where type = 'dispatch_finished'
    and partner_key is null
    and ts >= to_timestamp($2 - 3)
order by log_order
