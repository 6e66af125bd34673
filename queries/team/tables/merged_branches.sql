-- A logged branch that a pull request has merged.
select key, ts, project, 0::bigint as weight, null::timestamptz as born_at, branch, number, first_commit_at, is_named
from raw.merged_branches
join shared_paths on logged is not distinct from path
