-- Only the copy of a team folder fills these. There, each machine's part is one row of `raw.sources`.
alter table raw.sources add column person varchar;
alter table raw.thread_owners add column person varchar;

create table raw.shares (
    person varchar,
    machine varchar,
    shared_at timestamptz,
    problem varchar
);
