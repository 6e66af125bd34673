-- How long each agent's runs take: the median, the 95th percentile and the longest.
-- empty: No dispatch in the window has a duration.
select
    agent,
    count(*) as runs,
    round(quantile_cont(duration_s, 0.5), 1) as p50_s,
    round(quantile_cont(duration_s, 0.95), 1) as p95_s,
    round(max(duration_s), 1) as longest_s
from window_dispatches
where duration_s is not null
group by agent
order by p95_s desc, agent
