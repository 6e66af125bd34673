-- title: Tool latency
-- kind: bar
-- section: Tools
-- units: Latency of a probe
-- combine: highest
-- about: The median and the slowest answer of each tool that `audit tools --probe` reached.
-- empty: No answered probes in this window
with latencies as (
    select tool, median(latency_ms)::double as "Median", max(latency_ms)::double as "Slowest"
    from probes
    where in_scope(project) and in_window(ts) and latency_ms is not null
    group by tool
)
select tool, measure, latency_ms
from latencies unpivot (latency_ms for measure in ("Median", "Slowest"))
order by max(latency_ms) over (partition by tool) desc, tool, measure
