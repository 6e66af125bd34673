-- title: Most expensive items
-- about: The same money by agent, cause and item.
-- shown: 10
-- only in JSON: cause, item
select
    agent, cause, item, cause_name as cause_in_words, concat_ws(': ', min(item_name), min(detail)) as item_in_words,
    round(sum(tokens)) as tokens, sum(api_equivalent_usd) as api_equivalent_usd
from window_items
group by agent, cause, cause_name, item
order by sum(api_equivalent_usd) desc nulls last, sum(tokens) desc, agent, cause, item
