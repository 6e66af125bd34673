-- Of several results for one call, the one that says most wins. A fork's copy names the child under
-- the fork's own session, so the child that exists comes first. A Codex child that inherits the
-- call gets a greeting for its result, so a launch comes before what looks like a failure.
from rivals
qualify row_number() over (
    partition by key
    order by not in_background, outcome = 'ok', child_key is null, child_key not in (select key from raw.threads), ts, child_key
) = 1
