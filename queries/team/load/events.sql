insert into raw.yakos_events by name
select * exclude (project, weight, born_at, person, is_open, session_id, has_transcript), project as path from incoming;

-- Another machine may hold the finish.
insert into raw.open_starts by name
select key, log_order, source_id, line, ts, agent, runtime, project as path, model, conversation_id
from incoming
where is_open and key not in (select partner_key from raw.yakos_events where type <> 'dispatch_started' and partner_key is not null);

insert into raw.headless_runs by name
select key as dispatch_key, 'yakos:' || hex(coalesce(partner_key, key)::ubigint) as dispatch_id, session_id, agent, has_transcript, cost_usd is not null as is_billed
from incoming
where session_id is not null;
