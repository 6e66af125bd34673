-- The folders that the doomed rows are about, for the user to see before they go.
select distinct coalesce(path, project) as folder from doomed where folder is not null order by folder
