-- The session that has the tool call with the hashed id $1, or that has the id $2 or a child with it.
select distinct session_id
from raw.thread_owners
where session_id = $2
    or thread_key in (select thread_key from raw.tool_uses where id_hash = $1)
    or thread_key in (select key from raw.threads where child_id = $2)
order by session_id
limit 1
