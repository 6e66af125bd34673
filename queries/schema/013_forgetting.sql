-- The hashes of the errors in the copy of a team folder, by which the reader's own store can name them.
create table raw.shared_errors (
    error_hash ubigint,
    label varchar
);

-- A later parser may find new facts in lines that were forgotten, so a thread is also forgotten up to a time.
create table raw.forgotten_spans (
    thread_key ubigint,
    until timestamptz
);

insert into raw.forgotten_spans select key, started_at from raw.threads where key in (select key from raw.forgotten);

-- For the threads that are gone as a whole, it is only known that they had been read by this time.
insert into raw.meta
select 'forgotten until', epoch_us(greatest(max(read_at), max(last_at)))::varchar
from raw.sources
having exists (from raw.forgotten) and max(read_at) is not null;

-- An earlier `forget` emptied the derived tables, and kept the digest that calls them current.
delete from raw.meta where name = 'linked';
insert into raw.meta
select 'unsettled', 'true'
where not exists (from raw.thread_owners) and exists (from raw.hook_events) and not exists (from raw.meta where name = 'unsettled');
