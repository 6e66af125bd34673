-- Responses with their price at today's rates.
select
    responses.*,
    price_factor * (
        input_tokens * prices.input
        + output_tokens * prices.output
        + cache_read_tokens * prices.cache_read
        + cache_write_5m_tokens * prices.cache_write_5m
        + cache_write_1h_tokens * prices.cache_write_1h
    ) / 1e6 as api_equivalent_usd
from raw.responses
left join raw.prices
    on prices.model = responses.price_model
    and prices.speed = responses.speed
    and input_tokens + cache_read_tokens + cache_write_5m_tokens + cache_write_1h_tokens
        between prices.above_prompt_tokens + sign(prices.above_prompt_tokens)
        and coalesce(prices.up_to_prompt_tokens, 9223372036854775807)
