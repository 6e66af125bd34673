-- Each call and total with what became of its context, and with the rates at which that is charged.
--
-- A kept token costs what reading it from the cache costs. If it was not read from there, the rest of its price is the
-- rebuild. What entered pays the remainder. On a card where the cache is dearer than no cache, all tokens cost the same.
select
    calls.* exclude (key),
    steps.* exclude (session_key, key, ts),
    if(input_usd < cache_read_rate * context_tokens, input_usd / context_tokens, cache_read_rate) as kept_rate,
    input_usd - context_tokens * kept_rate as unread_usd,
    unread_usd * rebuilt_tokens / greatest(context_tokens - cache_read_tokens, 1) as rebuild_usd,
    kept_rate + (unread_usd - rebuild_usd) / greatest(context_tokens - kept_tokens, 1) as entered_rate,
    if(step = 1, input_usd, start_tokens * kept_rate) as start_usd
from raw.calls
left join raw.steps on steps.key = calls.key and steps.ts = calls.ts
