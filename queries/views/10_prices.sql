-- One row per rate card that applies today, in US dollars per million tokens.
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
select * exclude (valid_from, valid_to)
from price_history
where coalesce(getvariable('view.today')::date, (now() at time zone 'UTC')::date)
    between coalesce(valid_from, '-infinity') and coalesce(valid_to, 'infinity')
