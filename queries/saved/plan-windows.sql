-- How much of each five-hour and weekly plan window was used, as the client logged it.
-- empty: No client logged its plan's limits in the window. Codex does, and Claude Code's reach the status line that `retrolog setup` adds; for the others, see five-hour-windows and weekly.
select
    source,
    name,
    case window_s when 18000 then 'five hours' when 604800 then 'week' else span(window_s) end as "window",
    -- The logged end moves by a few seconds from call to call.
    date_trunc('hour', resets_at + interval 30 minute) as resets_around,
    max(used_pct) as used_pct,
    max(ts) as last_seen_at
from rate_limits
where in_window(ts)
group by all
order by resets_around, source, "window"
