-- title: Money by cause
-- about: Every dollar of the session at API rates, subagents included.
-- only in JSON: cause
select
    cause, cause_in_words(cause) as cause_in_words, round(sum(tokens)) as tokens, sum(api_equivalent_usd) as api_equivalent_usd,
    100 * sum(api_equivalent_usd) / sum(sum(api_equivalent_usd)) over () as share_pct
from window_ledger
group by cause
order by sum(api_equivalent_usd) desc nulls last, sum(tokens) desc, cause
