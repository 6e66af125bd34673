-- not in layout 1: null::varchar as hook, null::varchar as task, null::boolean as is_manual
insert into raw.session_events by name
select * exclude (project, weight, born_at, person) replace (unnamed(branch) as branch, unnamed(task) as task), project as path from incoming;
