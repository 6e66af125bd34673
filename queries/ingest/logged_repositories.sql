-- The repositories that the logs name, by the folder that the thread started in.
select path, repository, count(*) as threads
from raw.threads
where path is not null and repository is not null
group by all
order by threads desc, repository, path
