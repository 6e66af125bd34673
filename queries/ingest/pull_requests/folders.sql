-- The folders that may be checkouts of each project, with the value of the entry $1 of raw.meta.
select distinct unnest([coalesce(root, project), project]) as folder, project, (select value from raw.meta where name = $1) as refs_seen
from raw.logged_paths
where project is not null
