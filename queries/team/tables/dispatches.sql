-- Work that a session handed to an agent. Of its error, only the one fact that a rule asks about is kept.
-- is_replaced: if(thread_key is null, session_id in (select session_id from held_threads where child_id is null), thread_key in (select key from held_threads))
-- stored_key: try_cast('0x' || split_part(dispatch_id, ':', 2) as ubigint)
select
    md5_number_lower(dispatch_id) as key, started_at as ts, project,
    if(finished_at is null, 0, 2) + if(lacks_child, 0, 1)::bigint as weight, null::timestamptz as born_at,
    dispatch_id, source, session_id, thread_key, line, finished_at, agent, runtime, model, outcome, duration_s, branch, lacks_child,
    coalesce(regexp_matches(error, '^(Agent type .* not found|unknown agent_type)'), false) as is_unknown_agent, is_named
from raw.session_dispatches
join shared_paths on logged is not distinct from path
