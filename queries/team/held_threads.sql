-- The threads of which this store holds all that the part does. Only their rows are replaced as a whole, since
-- a twin of this store may have shared a longer copy of another.
create or replace temp table held_threads as
select key, session_id, child_id
from raw.threads
where started_at is not null
    and not exists (
        from earlier_threads as earlier
        where earlier.key = threads.key and (earlier.ts < threads.started_at or earlier.last_at > threads.last_at)
    );

create or replace temp table forgotten_sessions as
select session_id from earlier_threads where key in (from raw.forgotten) and key not in (select key from raw.threads);
