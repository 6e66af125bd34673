-- title: What earlier compaction would have saved
-- kind: line
-- section: Where the money went
-- units: US dollars at API rates
-- about: What compacting at each size of context would have saved, with its range, for the client that gains most.
-- combine: highest
-- empty: No context in this window grew large enough to be compacted earlier
--
-- The range comes from how much an agent reads again after a compaction. `threshold_savings` is replayed for each run.
with best as (select source from threshold_savings group by source order by max(saving_usd) desc, source limit 1)
select
    threshold_tokens as "tokens at which the context is compacted",
    unnest([client_name(source), 'low end', 'high end']) as series,
    unnest([saving_usd, low_usd, high_usd]) as usd
from threshold_savings
join best using (source)
order by threshold_tokens
