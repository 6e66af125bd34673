-- Any file read.
select 'no log has been read'
where not exists (from raw.sources)
