-- title: {money} over time
-- kind: line
-- section: Where the money went
-- units: US dollars a {period}
-- about: Money spent each day, and as a line of its own the price of other work at API rates.
-- opens: day
-- reads: logs
-- empty: No priced work in this window
--
-- A day whose only work has no price is NULL, which is drawn as a gap.
select ts::date as day, 'Spend' as measure, sum(cost_usd) as usd
from window_usage
where cost_usd is not null or (is_unpriced and is_run)
group by all
union all
select ts::date, 'API equivalent', sum(api_equivalent_usd)
from window_usage
where api_equivalent_usd is not null or (is_unpriced and not is_run)
group by all
order by day, measure desc
