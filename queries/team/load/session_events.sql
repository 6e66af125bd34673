insert into raw.session_events by name
select * exclude (project, weight, born_at, person) replace (unnamed(branch) as branch), project as path from incoming;
