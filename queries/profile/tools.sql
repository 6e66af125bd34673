-- Their tool calls that have a result. A dispatch's id ends with the key of the call that made it.
select
    session_key, key, thread_key, in_child, coalesce(turn, owners_turn) as turn, path, branch,
    response_key, uses.ts, began_at, results.ts as returned_at, tool, kind, task, child, result_bytes
from raw.tool_uses as uses
join profiled_threads using (thread_key)
join raw.tool_results as results using (key)
left join (
    select try_cast('0x' || split_part(dispatch_id, ':', -1) as ubigint) as key, agent as child
    from raw.session_dispatches
    semi join profiled_threads using (session_id)
) using (key)
where uses.ts is not null
