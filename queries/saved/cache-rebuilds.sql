-- What rebuilding the prompt cache cost, by reason.
-- empty: No cache was rebuilt in the window.
-- sums: dollars
select rebuild_reason as reason, count(*) as calls, count(distinct session_id) as sessions, round(sum(rebuild_usd), 2) as api_equivalent_usd
from window_contexts
where rebuild_reason <> 'granularity'
group by reason
order by sum(rebuild_usd) desc nulls last, reason
