insert into raw.session_dispatches by name
select
    * exclude (key, ts, project, weight, born_at, person, is_unknown_agent) replace (unnamed(branch) as branch),
    ts as started_at,
    project as path,
    case when is_unknown_agent then format('Agent type ''{}'' not found', agent) end as error
from incoming;
