insert into raw.merged_branches by name
select key, ts, project as path, unnamed(branch) as branch, number, first_commit_at from incoming;
