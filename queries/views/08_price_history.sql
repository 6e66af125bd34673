-- One row per rate card, past, present or announced, in US dollars per million tokens.
--
-- model: The model's name, without provider prefix or date.
-- speed: standard, fast, ultrafast or flex.
-- above_prompt_tokens: The card applies to prompts longer than this.
-- up_to_prompt_tokens: The card applies to prompts up to this length; NULL for no limit.
-- input: Price of uncached input.
-- output: Price of output.
-- cache_read: Price of reading the cache.
-- cache_write_5m: Price of a five-minute cache write.
-- cache_write_1h: Price of a one-hour cache write.
-- as_of: The last day on which these rates were seen published; NULL for the config's.
-- origin: built-in, update or config.
-- valid_from: The first day, in UTC, whose calls the card prices; NULL for no limit.
-- valid_to: The last such day; NULL for no limit.
with own as (
    select unnest(from_json(coalesce(getvariable('view.cards'), '[]'), '[{
        "model": "varchar", "speed": "varchar", "above_prompt_tokens": "bigint", "input": "double", "output": "double",
        "cache_read": "double", "cache_write_5m": "double", "cache_write_1h": "double", "origin": "varchar"
    }]'), recursive := true)
)
select prices.* from raw.prices anti join own using (model, speed)
union all by name
from own
