insert into raw.hook_events by name
select * exclude (project, weight, born_at, person, relative_path), project as path, unnamed(relative_path) as file_path from incoming;
