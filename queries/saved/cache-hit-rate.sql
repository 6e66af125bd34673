-- The share of each agent's prompt tokens that came from the cache, lowest first.
-- empty: No log in the window has counts of cached tokens.
with prompts as (
    select
        agent,
        list_sum([sum(input_tokens), sum(cache_read_tokens), sum(cache_write_tokens)]) as prompt_tokens,
        sum(cache_read_tokens) as cache_read_tokens
    from window_usage
    where cache_read_tokens is not null
    group by agent
)
select *, round(100 * cache_read_tokens / prompt_tokens, 1) as hit_pct
from prompts
where prompt_tokens > 0
order by hit_pct, agent
