-- Replaces the rows of the files just read. What their names held before is no longer current.
delete from raw.sources where source_id in (select source_id from read_sources);

update raw.sources
set current = false, parser_state = null
where current and file_hash in (select file_hash from read_sources);

insert into raw.sources from read_sources;
