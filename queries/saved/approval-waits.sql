-- An estimate of how long each tool and task waited for approval.
-- empty: No call in the window looks as if it waited for approval.
select item, count(distinct session_id) as sessions, round(sum(seconds) / 60, 1) as minutes
from window_time_ledger
where activity = 'approval'
group by item
order by sum(seconds) desc, item
