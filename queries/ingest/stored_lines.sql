-- The span of time that the lines in the table $1 cover, and their last place in the reading order.
select min(ts) as first_ts, max(ts) as last_ts, max(log_order) as last_order, count(*) > count(ts) as has_timeless
from query_table($1)
