insert into raw.start_parts by name
select * exclude (project, weight, born_at, person) replace (unnamed(name) as name), project as path from incoming;
