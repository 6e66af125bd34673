-- The context that sessions start with, week by week.
-- empty: No transcript covers the window.
select strftime(ts, '%G-W%V') as week, source, count(*) as sessions, round(median(context_tokens))::bigint as median_start_tokens
from window_contexts
where step = 1 and not is_subagent
group by week, source
order by week, source
