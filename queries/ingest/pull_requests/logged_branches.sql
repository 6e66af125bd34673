-- The branches that may have a pull request, with when work on each began.
select project, branch, arg_min(path, (ts, path)) as path, floor(epoch(min(ts)))::bigint as first_work_s
from (select path, branch, min(ts) as ts from raw.responses group by path, branch)
join raw.logged_paths using (path)
where raw.side_branch(branch) is not null and ts is not null and project is not null
group by project, branch
order by project, branch
