-- section: Where the money went
-- title: What the calls were for
-- about: Each call reads the whole context again, so one that only waits or keeps a to-do list costs about as much as any other. This splits the same total as the causes do.
-- opens: purpose
-- reads: logs
select
    purpose_in_words(purpose) as purpose,
    count(*) filter (is_total is not true) as calls,
    sum(api_equivalent_usd) as api_equivalent_usd,
    100 * sum(api_equivalent_usd) / nullif(sum(sum(api_equivalent_usd)) over (), 0) as share_pct
from window_steps
where is_total is not true or not is_billed and cost_usd is null
group by 1
order by sum(api_equivalent_usd) desc nulls last, calls desc, 1
