-- The work in each five-hour plan window, which opens with the first call after the last one closed.
-- empty: No transcript covers the window.
-- sums: dollars
with recursive hours as materialized (
    select source, date_trunc('hour', ts) as hour, count(*) as calls, sum(list_sum([input_tokens, output_tokens, cache_read_tokens, cache_write_tokens])) as tokens, sum(api_equivalent_usd) as usd
    from window_model_calls
    group by all
),
reach as materialized (
    select source, hour, min(hour) over (partition by source order by hour range between interval 5 hour following and unbounded following) as next_opens
    from hours
),
windows(source, opens) as (
    select source, min(hour) from hours group by source
    union all
    select source, next_opens from windows join reach using (source) where hour = opens and next_opens is not null
)
select
    source, opens, sum(calls)::bigint as model_calls, sum(tokens)::bigint as tokens, round(sum(usd), 2) as api_equivalent_usd
from (select source, opens, opens + to_hours(step) as hour from windows, range(5) as steps(step))
join hours using (source, hour)
group by source, opens
order by opens, source
