-- The rows of usage. A yakOS run and its transcript each leave out what the other has, unless one source `is_alone`.
create or replace macro raw.usage(is_alone) as table
select
    source, ts, project, session_id, dispatch_id, agent, source as runtime, model,
    input_tokens, output_tokens, cache_read_tokens, cache_write_5m_tokens + cache_write_1h_tokens as cache_write_tokens,
    cost_usd,
    case when is_unbilled then api_equivalent_usd end as api_equivalent_usd,
    is_lower_bound,
    is_unbilled and api_equivalent_usd is null as is_unpriced,
    repository, branch, skill, coalesce(is_total, false) as is_total, person, false as is_run,
    is_unpriced or is_unbilled and is_lower_bound as lacks_dollars,
    case when is_unbilled then output_usd end as output_usd,
    est_output_tokens,
    case when is_unbilled then est_unlogged_usd end as est_unlogged_usd
from (
    select *, (is_alone or not is_billed) and cost_usd is null as is_unbilled
    from raw.priced_responses
    left join raw.thread_owners using (thread_key)
)
left join raw.paths using (path)
union all
select
    'yakos' as source, ts, project,
    coalesce(headless_session_id, native_session_id),
    'yakos:' || hex(coalesce(partner_key, key)),
    events.agent, runtime, model,
    case when counts_here then input_tokens end,
    case when counts_here then output_tokens end,
    case when counts_here then cache_read_tokens end,
    case when counts_here then cache_write_tokens end,
    cost_usd,
    case when counts_here then api_equivalent_usd end,
    counts_here and input_tokens + output_tokens is null,
    counts_here and cost_usd is null and api_equivalent_usd is null as is_unpriced,
    repository, null, null, false, person, true,
    is_unpriced,
    null,
    case when counts_here then output_tokens end,
    null
from (
    select events.*, headless.session_id as headless_session_id, is_alone or has_transcript is not true as counts_here
    from raw.yakos_events as events
    left join raw.headless_runs as headless on headless.dispatch_key = events.key
) as events
left join raw.paths using (path)
left join (select source_id, person from raw.sources where person is not null) using (source_id)
where type = 'dispatch_finished'
