insert into raw.threads by name
select key, ts as started_at, project as path, source_id, last_at, child_id, is_secondhand, source, session_id from incoming;

insert into raw.thread_owners by name
select key as thread_key, source, session_id, agent, dispatch_id, is_billed, turn, person from incoming;
