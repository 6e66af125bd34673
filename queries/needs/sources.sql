-- Any file read.
select if(exists (from shares), 'a team folder does not say how its logs were read', 'no log has been read')
where not exists (from sources)
