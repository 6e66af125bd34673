-- reads: logs
-- The sessions that the page lists by name. One may have begun before the window, or gone on after it.
select
    session_id, short_id(session_id) as session, label, client_name(source) as client, short_name(project) as project, person, file,
    started_at, last_at, is_whole, not (in_window(started_at) and in_window(last_at)) as is_cut
from window_listed_sessions
left join window_sessions using (session_id)
order by started_at, session_id
