-- title: Where the time went
-- kind: flame
-- section: Where the time went
-- units: Duration of the leads' turns
-- about: Every second from a prompt to its last answer, and those of hooks, by what it was spent on. Approval is an estimate.
-- opens: activity, item
-- reads: logs
-- empty: No timed turns in this window
select activity_name as activity, item_name as item, sum(seconds) as time_s
from window_activities
group by all
order by time_s desc, activity, item
