insert into raw.rate_limits by name
select * exclude (project, weight, born_at, person), project as path from incoming;
