-- Of several results for one call, the one that says most wins. A fork's copy names the child under
-- the fork's own session, so the child that did the work comes first. A Codex child that inherits the
-- call gets a greeting for its result, so a launch comes before what looks like a failure. A row of an
-- older release has no size, and gives way to a new read. Word of how a command ended comes before word that it still runs.
select * replace (
    max(result_bytes) over same_call as result_bytes,
    coalesce(began_at, min(began_at) over same_call) as began_at,
    min(left_at) over same_call as left_at,
    max(was_asked) over same_call as was_asked,
    coalesce(error_signature, max(error_signature) over same_call) as error_signature,
    max(lines_added) over same_call as lines_added,
    max(lines_removed) over same_call as lines_removed
)
from rivals
window same_call as (partition by key)
qualify row_number() over (
    partition by key
    order by not in_background, rivals.result_bytes is null, outcome in ('running', 'unknown'), revision desc, outcome = 'ok', child_key is null,
        child_key not in (select thread_key from raw.responses where in_child), child_key not in (select key from raw.threads), ts, child_key
) = 1
