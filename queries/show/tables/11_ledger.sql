-- title: Most expensive items
-- about: The same money by agent, cause and item.
-- shown: 10
select agent, cause, item, round(sum(tokens)) as tokens, sum(api_equivalent_usd) as api_equivalent_usd
from window_ledger
group by all
order by sum(api_equivalent_usd) desc nulls last, sum(tokens) desc, agent, cause, item
