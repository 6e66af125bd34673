-- What a session can be recognised by.
select label from sessions where session_id = $1
