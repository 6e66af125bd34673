-- Responses with their price. A rate is in dollars per token.
--
-- The second condition of is_lower_bound is for the counts that a client logs when a response begins,
-- and never corrects. No text packs more than about five bytes into a token.
with cards as (
    -- A rate in the config is what the user pays, so no region adds to it.
    select
        names.model, speeds.speed, above_prompt_tokens, up_to_prompt_tokens,
        input, output, cache_read, cache_write_5m, cache_write_1h,
        if(origin = 'config', 1, region_factor) as region_factor,
        coalesce(make_timestamptz(epoch_us(valid_from)), '-infinity') as applies_from,
        coalesce(make_timestamptz(epoch_us(valid_to + 1)), 'infinity') as applies_until
    from raw.model_names as names
    cross join (values ('standard'), ('fast')) as speeds(speed)
    join raw.prices on prices.model = names.price_model and prices.speed = coalesce(names.speed, speeds.speed)
),
-- `own` is the card of the project's own config, if this run has one for the response.
responses as (
    select
        *,
        case when list_contains(getvariable('view.priced_paths')::varchar[], path) then from_json(
            coalesce(getvariable('view.cards_by_model'), '{}'),
            '"map(varchar, struct(input double, output double, cache_read double, cache_write_5m double, cache_write_1h double))"'
        )[model || ':' || speed] end as own
    from raw.responses
),
rated as (
    select
        responses.*,
        price_factor * coalesce(own.input, region_factor * cards.input) as input_price,
        price_factor * coalesce(own.output, region_factor * cards.output) as output_price,
        price_factor * coalesce(own.cache_read, region_factor * cards.cache_read) as read_price,
        price_factor * coalesce(own.cache_write_5m, region_factor * cards.cache_write_5m) as write_5m_price,
        price_factor * coalesce(own.cache_write_1h, region_factor * cards.cache_write_1h) as write_1h_price
    from responses
    left join cards
        on cards.model = responses.model
        and cards.speed = responses.speed
        and ts >= applies_from
        and ts < applies_until
        -- A sum of several calls says nothing about the length of their prompts.
        and if(is_total, 0, input_tokens + cache_read_tokens + cache_write_5m_tokens + cache_write_1h_tokens)
            between above_prompt_tokens + sign(above_prompt_tokens) and coalesce(up_to_prompt_tokens, 9223372036854775807)
)
select
    * exclude (own, input_price, output_price, read_price, write_5m_price, write_1h_price) replace (
        if(is_output_only, null, input_tokens) as input_tokens,
        if(is_output_only, null, cache_read_tokens) as cache_read_tokens,
        if(is_output_only, null, cache_write_5m_tokens) as cache_write_5m_tokens,
        if(is_output_only, null, cache_write_1h_tokens) as cache_write_1h_tokens
    ),
    read_price / 1e6 as read_rate,
    write_5m_price / 1e6 as write_5m_rate,
    write_1h_price / 1e6 as write_1h_rate,
    (
        input_tokens * input_price
        + cache_read_tokens * read_price
        + cache_write_5m_tokens * write_5m_price
        + cache_write_1h_tokens * write_1h_price
    ) / 1e6 as input_usd,
    output_tokens * output_price / 1e6 as output_usd,
    input_usd + output_usd + coalesce(fees_usd, 0) as api_equivalent_usd,
    not output_is_final and in_child
        or lacks_input is true
        or coalesce(output_bytes > if(output_is_final, 20 * output_tokens + 1000, 5 * output_tokens), false) as is_lower_bound
from rated
