-- title: Cost by branch
-- kind: bar
-- section: Where the money went
-- units: US dollars at API rates
-- about: What the work on each git branch cost, subagents included.
-- opens: branch
-- gives way to: pull_requests
-- reads: logs
-- empty: No priced work on a branch in this window
select branch, sum(api_equivalent_usd) as usd
from window_usage
where branch is not null and api_equivalent_usd is not null
group by branch
order by usd desc, branch
