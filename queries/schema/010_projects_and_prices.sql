-- `raw.paths` becomes a view, in which a project's own aliases can count for one run.
alter table raw.paths rename to logged_paths;

-- What the disk and the logs have shown about a path, kept for when they are gone.
alter table raw.logged_paths add column remote varchar;
alter table raw.logged_paths add column root_commit varchar;
alter table raw.logged_paths add column entered_from varchar;
alter table raw.logged_paths add column has_branch boolean;
alter table raw.logged_paths add column name varchar;

-- The listed model behind each logged name. `speed` is set where the name says it.
create table raw.model_names (
    model varchar,
    price_model varchar,
    speed varchar,
    region_factor double
);

-- Earlier releases stored what a project's own config said, so projects and prices are worked out again.
insert into raw.meta select 'unsettled', 'true' where exists (from raw.prices) or exists (from raw.logged_paths);
delete from raw.meta where name = 'prices';

-- They also waited for ever for the end of a last line, so such files are looked at again.
update raw.sources set stamp = 0 where current and file is not null and read_bytes < size_bytes;
