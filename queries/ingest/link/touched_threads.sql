-- Adds to `touched` the threads of its tool calls, and the sessions in which a hook has logged a spawn after line $1.
insert into touched
select thread_key, launched_agent is not null or coalesce(kind in ('dispatch', 'skill'), false)
from raw.tool_uses
semi join touched using (key)
union all
select hash(session_id), true from raw.hook_events where log_order > $1 and spawned_agent is not null
