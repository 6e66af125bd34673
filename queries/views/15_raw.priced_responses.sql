-- Responses with their price. A rate is in dollars per token.
--
-- The counts that are known are priced, and a response without any has no price.
--
-- A placeholder is the output count that a client logs when a response begins, and never corrects. No text packs more
-- than about five bytes into a token. The estimate takes 2.8, which docs/sources.md explains.
with speeds as (
    -- Claude's logs have the speed that was served. Any other log has the tier that was asked for, which a model without
    -- rates for it does not offer.
    select
        names.model, price_model, region_factor, logged.speed,
        coalesce(names.speed, offered.speed, if(logged.speed = 'fast' and price_model like 'claude-%', 'fast', 'standard'))
            as billed_speed
    from raw.model_names as names
    cross join (values ('standard'), ('fast'), ('ultrafast'), ('flex')) as logged(speed)
    left join (select distinct model, speed from raw.prices) as offered
        on offered.model = price_model and offered.speed = logged.speed
),
cards as (
    -- A rate in the config is what the user pays, so no region adds to it.
    select
        speeds.model, speeds.speed, above_prompt_tokens, up_to_prompt_tokens,
        input, output, cache_read, cache_write_5m, cache_write_1h,
        if(origin = 'config', 1, region_factor) as region_factor,
        coalesce(make_timestamptz(epoch_us(valid_from)), '-infinity') as applies_from,
        coalesce(make_timestamptz(epoch_us(valid_to + 1)), 'infinity') as applies_until
    from speeds
    join raw.prices on prices.model = price_model and prices.speed = billed_speed
),
-- `own` is the card of the project's own config, if this run has one for the response.
responses as (
    select
        *,
        coalesce(input_tokens, 0) as known_input,
        coalesce(cache_read_tokens, 0) as known_reads,
        coalesce(cache_write_5m_tokens, 0) as known_writes_5m,
        coalesce(cache_write_1h_tokens, 0) as known_writes_1h,
        -- A total that holds a call's input also holds the output that the call does not log.
        output_tokens is null and (is_output_only and not lacks_input) is not true
            or not output_is_final and in_child
            or coalesce(output_bytes > if(output_is_final, 20 * output_tokens + 1000, 5 * output_tokens), false) as lacks_output,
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
        and if(is_total, 0, known_input + known_reads + known_writes_5m + known_writes_1h)
            between above_prompt_tokens + sign(above_prompt_tokens) and coalesce(up_to_prompt_tokens, 9223372036854775807)
)
select
    * exclude (
        own, known_input, known_reads, known_writes_5m, known_writes_1h, lacks_output,
        input_price, output_price, read_price, write_5m_price, write_1h_price
    ),
    read_price / 1e6 as read_rate,
    write_5m_price / 1e6 as write_5m_rate,
    write_1h_price / 1e6 as write_1h_rate,
    case when coalesce(input_tokens, cache_read_tokens, cache_write_5m_tokens) is not null then
        (known_input * input_price + known_reads * read_price + known_writes_5m * write_5m_price + known_writes_1h * write_1h_price) / 1e6
    end as input_usd,
    output_tokens * output_price / 1e6 as output_usd,
    coalesce(input_usd + output_usd, input_usd, output_usd) + coalesce(fees_usd, 0) as api_equivalent_usd,
    -- The input of a call that is_output_only is lacking only until a total holds it.
    lacks_output
        or if(is_output_only, lacks_input is true, input_tokens + cache_read_tokens + cache_write_5m_tokens is null) as is_lower_bound,
    if(lacks_output and output_bytes > 0, greatest(output_tokens, ceil(output_bytes / 2.8)::bigint), output_tokens) as est_output_tokens,
    (est_output_tokens - coalesce(output_tokens, 0)) * output_price / 1e6 as est_unlogged_usd
from rated
