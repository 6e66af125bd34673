-- The calls to replay: those in scope from `replay.since` until `replay.until`, each with its step, and yakOS's runs
-- that no transcript shows. A fleet has millions of those, so they are summed by the hour. Each comes after the call that it follows.
select
    source, project, thread_key, agent, person,
    responses.key, previous_key, stands_alone, responses.ts, in_child, purpose,
    (epoch_us(finished_at) - epoch_us(started_at)) / 1e6 as duration_s, client_version,
    input_tokens, output_tokens, cache_read_tokens, cache_write_5m_tokens, cache_write_1h_tokens,
    model, speed, price_factor, is_total, list_contains(getvariable('view.priced_paths')::varchar[], path) as is_projects,
    null::double as logged_usd, 1::bigint as calls, is_billed or cost_usd is not null as is_billed, fees_usd,
    step, start_tokens, kept_tokens, entered_prompt, rebuild_reason,
    ends_with(cache_miss_reason, '_changed') as has_logged_change,
    is_compacted, follows_compaction, gap_s, lifetime_s
from raw.responses
join raw.thread_owners using (thread_key)
left join raw.paths using (path)
left join raw.steps on steps.key = responses.key and steps.ts = responses.ts
where in_scope(project) and in_source(source) and responses.ts >= getvariable('replay.since') and responses.ts < getvariable('replay.until')
union all by name
select
    'yakos' as source, project, hash(project, events.agent) as thread_key, events.agent, person,
    true as stands_alone, min(ts) as ts, true as in_child, model, true as is_total,
    sum(coalesce(cost_usd, api_equivalent_usd)) as logged_usd, count(*) as calls, cost_usd is not null as is_billed,
    sum(input_tokens)::bigint as input_tokens, sum(output_tokens)::bigint as output_tokens,
    sum(cache_read_tokens)::bigint as cache_read_tokens, sum(cache_write_tokens)::bigint as cache_write_5m_tokens
from raw.yakos_events as events
anti join (from raw.headless_runs where has_transcript) as headless on headless.dispatch_key = events.key
left join raw.paths using (path)
left join (select source_id, person from raw.sources where person is not null) using (source_id)
where type = 'dispatch_finished' and coalesce(input_tokens, output_tokens) is not null
    and in_scope(project) and in_source(source) and ts >= getvariable('replay.since') and ts < getvariable('replay.until')
group by project, events.agent, person, model, epoch_us(ts) // 3600000000, cost_usd is not null, api_equivalent_usd is null
order by ts, step
