-- Each project with the branches that were worked on in it.
select project, list(distinct branch) as branches
from usage
where project is not null and branch is not null
group by project
order by project
