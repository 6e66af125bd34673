-- A logged branch that git's history shows to have been merged, at `ts`, by a pull request.
create table raw.merged_branches (
    key ubigint,
    ts timestamptz,
    path varchar,
    branch varchar,
    number bigint,
    first_commit_at timestamptz
);
