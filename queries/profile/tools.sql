-- Their tool calls. A dispatch's id ends with the key of the call that made it.
select
    session_key, key, thread_key, in_child, coalesce(turn, owners_turn) as turn, path, branch,
    response_key, id_hash, uses.ts, began_at,
    -- A command may have ended by the time that its first answer, which was held up by another call, says that it runs.
    least(left_at, results.ts) as returned_at,
    -- Nobody was waiting for a command that was stopped.
    if(left_at < results.ts and outcome <> 'killed', results.ts, null) as ended_at,
    try_cast(timeout_s * 1e6 as bigint) as timeout, was_asked, is_wait, awaited_key, tool, kind, task, child, result_bytes
from raw.tool_uses as uses
join profiled_threads using (thread_key)
left join raw.tool_results as results using (key)
left join (
    select try_cast('0x' || split_part(dispatch_id, ':', -1) as ubigint) as key, agent as child
    from raw.session_dispatches
    semi join profiled_threads using (session_id)
) using (key)
where uses.ts is not null
