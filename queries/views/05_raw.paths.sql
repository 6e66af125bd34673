-- Each logged path with its project. A project's own config may claim some, for one run.
select
    path,
    root,
    if(list_contains(getvariable('view.claimed_paths')::varchar[], path), getvariable('view.project')::varchar, project) as project,
    repository
from raw.logged_paths
