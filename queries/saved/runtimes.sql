-- Where each agent ran, how often as a fallback, and how it fared there.
-- empty: No dispatch was logged in the window.
select
    agent,
    runtime,
    count(*) as runs,
    count(fallback_from) as as_fallback,
    count(*) filter (outcome = 'failed') as failed,
    round(median(duration_s), 1) as p50_s
from window_dispatches
group by agent, runtime
order by agent, runs desc, runtime
