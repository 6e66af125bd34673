-- What the time between prompts and answers was spent on; approval is an estimate.
-- empty: No transcript covers the window.
select activity, round(sum(seconds) / 3600, 2) as hours, round(100 * sum(seconds) / sum(sum(seconds)) over (), 1) as share_pct
from window_time_ledger
group by activity
order by sum(seconds) desc, activity
