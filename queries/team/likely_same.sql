-- Projects that are known only by a folder's name, beside the one repository of that name.
select folders.project as folder, min(repositories.project) as repository
from (select distinct project from raw.paths where repository is null) as folders
join (select distinct project from raw.paths where repository is not null) as repositories
    on lower(folders.project) = parse_filename(repositories.project) and folders.project <> repositories.project
group by folder
having count(*) = 1
order by folder
