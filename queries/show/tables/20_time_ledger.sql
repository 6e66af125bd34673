-- title: Time
-- about: From each prompt to its last answer. Approval is an estimate.
-- shown: 10
-- only in JSON: activity, item
-- figure: time_s
select
    activity, item, activity_name as activity_in_words, item_name as item_in_words,
    sum(seconds) as time_s, 100 * sum(seconds) / sum(sum(seconds)) over () as share_pct
from window_activities
group by activity, item, activity_name, item_name
order by time_s desc, activity, item
