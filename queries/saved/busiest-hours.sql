-- The hours of the day in which work is handed out, busiest first.
-- empty: No dispatch was logged in the window.
select
    hour(coalesce(started_at, ts)) as hour,
    count(*) as dispatches,
    count(*) filter (outcome = 'failed') as failed,
    count(distinct coalesce(started_at, ts)::date) as days
from window_dispatches
group by hour
order by dispatches desc, hour
