-- Each project with the branches that were worked on in it.
select project, list_distinct(list(distinct branch)) as branches
from (select project, branch from usage union all select project, null from raw.paths)
where project is not null
group by project
order by project
