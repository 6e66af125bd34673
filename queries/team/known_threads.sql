-- The folders in which the store knows threads of a part's `files`, and what the part calls their projects.
select threads.path, shared.project as name
from read_parquet(getvariable('files'), hive_partitioning = false) as shared
join raw.threads on threads.key = shared.key
group by all
order by count(*) desc, name, path
