-- The lead's context, call by call.
select
    row_number() over (order by ts, line) as call, ts, turn, context_tokens, input_usd, is_compacted,
    -- Nearly every call sends a few kept tokens uncached, and that is no rebuild to point out.
    if(rebuilt_tokens >= 1000, rebuild_reason, null) as rebuild,
    rebuild_usd
from window_contexts
where not is_subagent
order by call
