-- The 20 commonest ways that dispatches fail, by exit code and the error's last line.
-- empty: No dispatch failed in the window.
select
    exit_code,
    regexp_extract(error, '([^\n]*\S)\s*$', 1) as last_line,
    count(*) as failures,
    string_agg(distinct agent, ', ' order by agent) as agents,
    max(ts)::date as last_seen
from window_dispatches
where outcome = 'failed'
group by exit_code, last_line
order by failures desc, last_seen desc, exit_code, last_line
limit 20
