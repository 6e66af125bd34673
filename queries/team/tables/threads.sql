-- A lead's or a child's conversation, and whom it worked for. One that only passed through a shared project has no project.
-- A copy that knows its dispatch counts before one whose lead was cut short, and then the latest.
-- is_replaced: key in (select key from held_threads)
-- is_needed: key in (from needed_threads)
select
    key, started_at as ts, project, if(dispatch_id is null, 0, 1::bigint << 60) + epoch_us(last_at) as weight, null::timestamptz as born_at,
    last_at, child_id, is_secondhand, owners.source, owners.session_id, owners.agent, dispatch_id, is_billed, turn,
    is_named or key in (from needed_threads) as is_named
from raw.threads
join raw.thread_owners as owners on thread_key = key
join shared_paths on logged is not distinct from path
