-- Notes the keys that must not be read in again, and spares the threads that still have facts.
insert into raw.forgotten
select distinct key from doomed anti join raw.forgotten using (key) where key is not null order by key;

create or replace temp table spared_threads as
select own_thread as key, min(ts) as ts, arg_min(path, ts) as path, arg_max(source_id, ts) as source_id
from judged
anti join doomed using (unit)
where table_name in ('raw.responses', 'raw.tool_uses', 'raw.session_events')
    and own_thread in (select key from doomed where table_name = 'raw.threads')
group by own_thread;

-- A thread is forgotten up to the first fact that it keeps, or else to its end.
create or replace temp table new_spans as
select key as thread_key, coalesce(spared_threads.ts, last_at + interval 1 microsecond) as until
from raw.threads
left join spared_threads using (key)
where key in (select key from doomed where table_name = 'raw.threads');

delete from raw.forgotten_spans where thread_key in (select thread_key from new_spans);
insert into raw.forgotten_spans from new_spans;

delete from doomed where table_name = 'raw.threads' and key in (select key from spared_threads);

create or replace temp table survivors as
from judged anti join doomed using (table_name, row_id);
