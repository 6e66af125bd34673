-- Tokens, spend and API equivalent for each model, across all sources.
-- empty: No log in the window has token counts.
-- sums: dollars
with totals as (
    select
        model,
        sum(input_tokens) as input_tokens,
        sum(output_tokens) as output_tokens,
        sum(cache_read_tokens) as cache_read_tokens,
        sum(cache_write_tokens) as cache_write_tokens,
        sum(cost_usd) as cost_usd,
        sum(api_equivalent_usd) as api_equivalent_usd,
        bool_or(lacks_dollars) as is_lower_bound
    from window_usage
    where coalesce(input_tokens, output_tokens, cost_usd, api_equivalent_usd) is not null or is_unpriced
    group by model
)
select
    * exclude (cost_usd, api_equivalent_usd, is_lower_bound),
    list_sum([input_tokens, output_tokens, cache_read_tokens, cache_write_tokens]) as total_tokens,
    round(cost_usd, 6) as cost_usd,
    round(api_equivalent_usd, 6) as api_equivalent_usd,
    is_lower_bound
from totals
order by total_tokens desc nulls last, model
