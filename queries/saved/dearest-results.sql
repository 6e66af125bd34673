-- The 20 files and commands whose output cost most to carry through the context.
-- empty: No transcript shows a tool result in the window.
-- sums: dollars
select item, count(distinct session_id) as sessions, round(sum(tokens))::bigint as tokens, round(sum(api_equivalent_usd), 2) as api_equivalent_usd
from window_ledger
where cause = 'tool-result'
group by item
order by sum(api_equivalent_usd) desc nulls last, sum(tokens) desc, item
limit 20
