-- reads: logs
-- The prompts of the sessions that the page lists.
select session_id, turn, prompted_at, work
from window_prompts
semi join window_listed_sessions using (session_id)
order by session_id, turn
