-- title: Prompts
-- about: What each prompt cost, subagents included, with the most expensive first. What was asked is never stored.
-- shown: 10
select
    turn as prompt, prompted_at as sent_at, work, calls, working_s, api_equivalent_usd, is_lower_bound,
    100 * api_equivalent_usd / (select sum(api_equivalent_usd) from window_ledger) as share_pct
from window_prompts
order by api_equivalent_usd desc nulls last, turn
