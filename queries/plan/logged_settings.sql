-- What each thread in scope shows of its client's settings, from `replay.since` until `replay.until`, oldest first.
select
    source,
    bool_or(in_child) is true as is_child,
    case when sum(cache_write_1h_tokens) > sum(cache_write_5m_tokens) then '1h' when sum(cache_write_5m_tokens) > 0 then '5m' end as lifetime,
    min(ts) as began_at,
    arg_min(price_model, ts) as model,
    coalesce(max(input_tokens + cache_read_tokens + cache_write_5m_tokens + cache_write_1h_tokens), 0) as peak_tokens,
    thread_key in (select thread_key from raw.session_events where kind = 'compaction' and not is_manual) is true as was_compacted
from (select * exclude (price_model) from raw.responses)
join raw.thread_owners using (thread_key)
left join raw.paths using (path)
left join raw.model_names using (model)
where in_scope(project) and in_source(source) and ts >= getvariable('replay.since') and ts < getvariable('replay.until')
    and is_total is not true and stands_alone is not true
group by source, thread_key
order by began_at, thread_key
