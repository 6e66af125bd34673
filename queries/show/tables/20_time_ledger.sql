-- title: Time
-- about: From each prompt to its last answer. Approval is an estimate.
-- shown: 10
select activity, item, sum(seconds) as time_s, 100 * sum(seconds) / sum(sum(seconds)) over () as share_pct
from window_time_ledger
group by activity, item
order by time_s desc, activity, item
