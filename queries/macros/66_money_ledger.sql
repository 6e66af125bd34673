-- Gives each dollar to what caused it. `steps` names a table made by raw.context_steps with the same bounds.
-- Without `names_items`, all tool results are one item. `part` tells periods apart: it counts those of `cuts` that the paying call has passed.
--
-- What entered at one step is still there at a later one, shrunk by every fall of the context between
-- them. With `scale` as the product of all falls so far, its share there is its size times the ratio of the
-- two scales. So what it costs to carry is one running sum from the end, and no call is paired with each later one.
create or replace macro raw.money_ledger(steps, since, until, scope, names_items := true, cuts := []::timestamptz[]) as table
with paid as not materialized (
    select *, len([1 for cut in cuts if cut <= ts]) as part, hash(session_id, dispatch_id, project, source, agent, branch, person, part, input_usd is null) as payer
    from query_table(steps)
),
shrunk as (
    select
        payer, pays, chain, step, previous_call, is_compacted, context_tokens, start_tokens, kept_tokens, kept_rate,
        input_usd, start_usd, rebuild_usd, previous_output_bytes, prompt_bytes,
        greatest(kept_tokens - start_tokens, 0) as carried_tokens,
        if(carried_tokens > 0, ln(carried_tokens / (previous_context_tokens - start_tokens)), 0) as fall
    from paid
),
-- A stretch ends where nothing is carried on, and before the scale could become too small for a double.
summed as (
    select
        *,
        sum(fall) over so_far as falls,
        hash(chain, count(*) filter (carried_tokens = 0) over so_far, floor(-falls / 500)::bigint) as stretch
    from shrunk
    window so_far as (partition by chain order by step rows unbounded preceding)
),
scaled as materialized (
    select
        *,
        exp(falls + 500 * floor(-falls / 500)) as scale,
        carried_tokens = 0 or floor(-falls / 500) <> floor((fall - falls) / 500) as opens_stretch,
        context_tokens - if(opens_stretch, start_tokens, kept_tokens) as new_tokens,
        if(input_usd is null, null, greatest(input_usd - start_usd - rebuild_usd - if(opens_stretch, 0, carried_tokens * kept_rate), 0)) as new_usd
    from summed
),
growing as (
    from scaled where step > 1 and (new_tokens > 0 or new_usd > 1e-12)
),
sized as (
    select
        chain, step, previous_output_bytes as bytes,
        case when is_compacted then 'summary' when previous_output_bytes is null then 'unsplit' else 'own-output' end as cause,
        null as item,
        true as is_fallback
    from growing
    union all
    select chain, step, prompt_bytes, 'prompt', null, false
    from growing
    where prompt_bytes > 0 and not is_compacted
    union all
    select chain, step, result_bytes, 'tool-result', if(names_items, concat_ws(' ', tool, coalesce(relative_path, task)), null), false
    from growing
    join tool_calls on hash(model_call_id) = previous_call
    where result_bytes > 0 and not is_compacted
),
entered as materialized (
    select stretch, step, payer, pays, scale, cause, item, share * new_tokens as tokens, share * new_usd as usd
    from (
        select *, coalesce(coalesce(bytes, 0) / nullif(sum(bytes) over (partition by chain, step), 0), is_fallback::int) as share
        from sized
    )
    join growing using (chain, step)
    where share > 0
),
-- Each step meets each payer of its stretch, and takes the sums over that payer's later calls.
ahead as (
    select
        stretch, step, payers.payer,
        sum(scale) filter (pays and scaled.payer = payers.payer) over later_calls as weight,
        sum(scale * kept_rate) filter (pays and scaled.payer = payers.payer) over later_calls as rate
    from scaled
    join (select distinct stretch, payer from scaled where pays) as payers using (stretch)
    window later_calls as (partition by stretch, payers.payer order by step desc rows between unbounded preceding and 1 preceding)
),
carried as (
    select ahead.payer, cause, item, tokens / scale as size, weight, rate
    from entered
    join ahead using (stretch, step)
),
of_context as (
    select payer, cause, item, tokens, usd from entered where pays
    union all
    select payer, cause, item, size * weight, size * rate from carried
    union all
    select payer, 'start', null, sum(start_tokens), sum(start_usd) from scaled where pays group by payer
    union all
    select payer, 'rebuild', rebuild_reason, 0, rebuild_usd from paid where pays and rebuild_usd > 1e-12
),
payers as (
    select payer, session_id, dispatch_id, project, source, agent, branch, person, part from paid where pays group by all
),
parts as (
    select session_id, dispatch_id, project, source, agent, branch, person, part, cause, item, tokens, usd
    from (select payer, cause, item, sum(tokens) as tokens, sum(usd) as usd from of_context where tokens > 0 or usd > 0 group by all)
    join payers using (payer)
    union all
    select
        session_id, dispatch_id, project, source, agent, branch, person, len([1 for cut in cuts if cut <= ts]) as part, unnest(['output', 'fee']) as cause, null,
        unnest([sum(output_tokens), 0]),
        unnest([sum(output_usd) filter (api_equivalent_usd is not null), sum(fees_usd) filter (api_equivalent_usd is not null)])
    from model_calls
    where ts >= since and ts < until and (scope is null or project = scope or starts_with(project, scope || '/'))
    group by session_id, dispatch_id, project, source, agent, branch, person, part, api_equivalent_usd is null
    union all
    select
        session_id, dispatch_id, project, source, agent, branch, person, len([1 for cut in cuts if cut <= ts]), 'unsplit', null,
        coalesce(input_tokens, 0) + coalesce(output_tokens, 0) + coalesce(cache_read_tokens, 0) + coalesce(cache_write_tokens, 0),
        api_equivalent_usd
    from usage
    where is_total and ts >= since and ts < until and (scope is null or project = scope or starts_with(project, scope || '/'))
)
select session_id, dispatch_id, project, source, agent, branch, cause, item, sum(tokens)::double as tokens, sum(usd) as api_equivalent_usd, person, part
from parts
where tokens > 0 or usd > 0
group by session_id, dispatch_id, project, source, agent, branch, person, part, cause, item, usd is null
