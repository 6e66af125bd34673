-- What caused the money, with each cause's share.
-- empty: No transcript covers the window.
-- sums: dollars
select
    cause,
    round(sum(tokens))::bigint as tokens,
    round(sum(api_equivalent_usd), 2) as api_equivalent_usd,
    round(100 * sum(api_equivalent_usd) / sum(sum(api_equivalent_usd)) over (), 1) as share_pct
from window_ledger
group by cause
order by sum(api_equivalent_usd) desc nulls last, cause
