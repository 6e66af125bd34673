insert into raw.session_names by name
select * exclude (project, weight, born_at, person), project as path from incoming;
