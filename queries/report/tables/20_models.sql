-- section: Where the money went
-- title: Models
-- about: Cache hits are the share of all input that was read from the prompt cache.
-- opens: model
-- reads: logs
select
    coalesce(model, '(unnamed)') as model,
    sum(input_tokens) as input_tokens,
    sum(output_tokens) as output_tokens,
    sum(cache_read_tokens) as cache_read_tokens,
    sum(cache_write_tokens) as cache_write_tokens,
    100.0 * sum(cache_read_tokens)
        / nullif(sum(coalesce(input_tokens, 0) + cache_read_tokens + coalesce(cache_write_tokens, 0)), 0) as cache_hits_pct,
    sum(cost_usd) as spend_usd,
    sum(api_equivalent_usd) as api_equivalent_usd,
    unpriced_pct(is_unpriced) as unpriced_pct,
    bool_or(lacks_dollars) as is_lower_bound
from window_usage
group by all
having count(coalesce(input_tokens, output_tokens, cost_usd, api_equivalent_usd)) > 0
order by greatest(sum(cost_usd), sum(api_equivalent_usd)) desc nulls last, model
