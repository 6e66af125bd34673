-- Adds those of the merges just found that are neither stored nor forgotten.
insert into raw.merged_branches
select distinct on (key) *
from found_merges
anti join raw.merged_branches using (key)
anti join raw.forgotten using (key)
order by key, first_commit_at;

drop table found_merges;
