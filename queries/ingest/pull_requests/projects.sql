-- The projects that the logs name, with each of their checkouts, and the value of the entry $1 of raw.meta.
select distinct project, root, (select value from raw.meta where name = $1) as refs_seen
from raw.logged_paths
order by project, root
