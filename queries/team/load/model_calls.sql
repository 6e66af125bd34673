-- not in layout 1: null::varchar as disturbance
insert into raw.responses by name
select * exclude (project, weight, born_at, person) replace (unnamed(branch) as branch), project as path from incoming;
