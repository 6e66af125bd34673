-- Work that a session handed to an agent. Of its error, only the one fact that a rule asks about is kept.
select
    md5_number_lower(dispatch_id) as key, started_at as ts, project,
    if(finished_at is null, 0, 2) + if(lacks_child, 0, 1)::bigint as weight, null::timestamptz as born_at,
    dispatch_id, source, session_id, thread_key, line, finished_at, agent, runtime, model, outcome, duration_s, branch, lacks_child,
    coalesce(regexp_matches(error, '^(Agent type .* not found|unknown agent_type)'), false) as is_unknown_agent
from raw.session_dispatches
join shared_paths on logged is not distinct from path
