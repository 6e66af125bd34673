-- What rebuilding the prompt cache cost, by reason.
-- empty: No cache was rebuilt in the window.
select rebuild_reason as reason, count(*) as calls, count(distinct session_id) as sessions, round(sum(rebuild_usd), 2) as api_equivalent_usd
from window_contexts
where rebuilt_tokens >= 1000
group by reason
order by sum(rebuild_usd) desc nulls last, reason
