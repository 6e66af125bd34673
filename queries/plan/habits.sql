-- One row per logged compaction, in any project, in the span that is replayed or the 90 days up to its end: how large its summary was, and how much more than
-- usual the next 20 calls added. A client without a compaction has one row, for what holds for all its calls.
with bounds as (
    select least(getvariable('replay.since'), least(getvariable('replay.until'), getvariable('now')) - interval 90 day) as since, getvariable('replay.until') as until
),
calls as materialized (
    select
        source, thread_key, step, follows_compaction, start_tokens,
        input_tokens + cache_read_tokens + cache_write_5m_tokens + cache_write_1h_tokens as context_tokens,
        if(is_compacted or step = 1, null, context_tokens - kept_tokens) as growth_tokens,
        max(if(is_compacted, step, 1)) over (partition by thread_key order by step) as cycle_step
    from raw.responses
    join raw.steps on steps.key = responses.key and steps.ts = responses.ts
    join raw.thread_owners using (thread_key)
    where step is not null and responses.ts >= (select since from bounds) and responses.ts < (select until from bounds)
),
-- An agent looks around at first and after a compaction, so the 20 calls that follow either add more than is usual.
clients as (
    select
        source,
        coalesce(avg(growth_tokens) filter (step > cycle_step + 20), avg(growth_tokens) filter (cycle_step = 1), avg(growth_tokens)) as usual_growth,
        max(context_tokens) as largest_tokens
    from calls
    group by source
),
durations as (
    select source, median(duration_s) as compaction_s
    from raw.session_events
    join raw.thread_owners using (thread_key)
    where kind = 'compaction' and duration_s > 0
    group by source
),
compactions as (
    select
        compacted.source,
        compacted.context_tokens - compacted.start_tokens as summary_tokens,
        max(near.context_tokens) filter (near.step < compacted.step) as before_tokens,
        sum(near.growth_tokens) filter (near.cycle_step = compacted.step) as later_tokens,
        count(near.growth_tokens) filter (near.cycle_step = compacted.step) as later_calls
    from (from calls where follows_compaction and step > 1) as compacted
    join calls as near on near.thread_key = compacted.thread_key and near.step between compacted.step - 1 and compacted.step + 20
    group by compacted.source, compacted.thread_key, compacted.step, summary_tokens
)
select
    source, usual_growth, largest_tokens, compaction_s, summary_tokens, before_tokens,
    if(later_calls > 0, greatest(later_tokens - later_calls * usual_growth, 0), null) as reread_tokens
from clients
left join durations using (source)
left join compactions using (source)
