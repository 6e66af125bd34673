-- The lead's context, call by call.
select
    row_number() over (order by ts, line) as call, ts, turn, context_tokens, input_usd, is_compacted,
    nullif(rebuild_reason, 'granularity') as rebuild,
    rebuild_usd
from window_contexts
where not is_subagent
order by call
