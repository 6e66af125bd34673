-- When and where each session ran, from its threads alone.
select
    owners.session_id,
    -- Telemetry may add calls to a session that has a transcript.
    first(owners.source order by is_secondhand, started_at) as source,
    min(started_at) as started_at,
    max(last_at) as last_at,
    first(path order by path is null, child_id is not null, started_at) as path,
    coalesce(min(owners.agent) filter (child_id is null), 'lead') as agent,
    first(source_id order by is_secondhand, child_id is not null, started_at) as source_id,
    max(threads.repository) as logged_repository
from raw.threads
join raw.thread_owners as owners on owners.thread_key = threads.key
group by owners.session_id
having min(started_at) is not null
