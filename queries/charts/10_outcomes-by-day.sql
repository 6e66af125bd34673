-- title: Outcomes by {period}
-- kind: stacked
-- section: Who did the work
-- for: fleets
-- units: Dispatches
-- about: How many dispatches there were each day, and how they ended.
-- opens: day
-- reads: logs
-- empty: No dispatches in this window
select ts::date as day, outcome, count(*) as dispatches
from window_dispatches
group by all
order by day, outcome
