-- The 30 programs that the lead ran most often itself.
-- empty: No log shows a command of the lead in the window.
with ran as (
    select unnest(programs) as program, ts, session_id
    from window_tool_calls
    where agent = 'lead'
)
select program, count(*) as times, count(distinct session_id) as sessions, max(ts)::date as last_run
from ran
where program <> ''
group by program
order by times desc, program
limit 30
