-- The sessions that the touched threads have belonged to until now.
create or replace temp table changed_sessions as
select distinct session_id from raw.thread_owners where thread_key in (select key from touched)
