-- A digest of each session's rows, which tells whether it must be profiled again. A part's number is no part of it.
with of_threads as (
    select thread_key, hash(*columns(* exclude (source_id))) as digest from raw.responses
    union all
    select thread_key, hash(*columns(* exclude (source_id))) from raw.session_events
    union all
    select thread_key, hash(*columns(* exclude (source_id))) from raw.start_parts
    union all
    select thread_key, hash(
        key, thread_key, uses.ts, in_child, path, branch, turn, response_key, id_hash, tool, kind, task, timeout_s, is_wait, awaited_key,
        results.ts, outcome, began_at, left_at, was_asked, result_bytes
    )
    from raw.tool_uses as uses
    left join raw.tool_results as results using (key)
    union all
    select thread_key, hash(thread_key, turn) from raw.thread_owners
)
select session_id, sum(digest) as digest
from (
    select session_id, digest from (select thread_key, sum(digest) as digest from of_threads group by thread_key) join raw.thread_owners using (thread_key)
    union all
    select session_id, hash(*columns(* exclude (source_id))) from raw.session_dispatches
)
group by session_id
