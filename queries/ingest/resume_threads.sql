-- Of the forgotten threads in `rivals`, leaves those that have facts again, as if they began with the first.
create or replace temp table first_facts as
select thread_key as key, min(ts) as ts, arg_min(path, ts) as path
from (
    select thread_key, ts, path from raw.responses
    union all
    select thread_key, ts, path from raw.tool_uses
    union all
    select thread_key, ts, path from raw.session_events
)
where thread_key in (select key from rivals)
group by thread_key;

delete from rivals where key not in (select key from first_facts);
update rivals set started_at = first_facts.ts, path = first_facts.path from first_facts where rivals.key = first_facts.key;

insert into rivals from raw.threads semi join rivals using (key);
delete from raw.threads where key in (select key from rivals);
