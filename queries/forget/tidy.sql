-- Removes what only served the rows that have just been deleted.
update raw.threads
set started_at = spared.ts, path = spared.path, source_id = spared.source_id
from spared_threads as spared
where threads.key = spared.key;

update survivors
set path = spared.path, source_id = spared.source_id
from spared_threads as spared
where table_name = 'raw.threads' and survivors.key = spared.key;

-- A folder that only lines without facts have named has no time, so a time alone selects it only along with some row.
delete from raw.logged_paths
where path not in (select path from survivors where path is not null)
    and (
        path in (select path from doomed)
        or (getvariable('before') is null or exists (from doomed))
            and (getvariable('scope') is null or is_in_project(project))
            and holds_needle(concat_ws(chr(31), path, root, project, repository))
    );

-- A file without rows loses its name. Its hash and stamp stay, so it is not read again until it changes.
create or replace temp table unnamed_sources as
select source_id
from judged_sources
anti join survivors using (source_id)
where source_id in (select source_id from doomed)
    or coalesce(getvariable('scope'), getvariable('needle')) is not null
        and (getvariable('scope') is null or is_projects)
        and has_needle;

update raw.sources set file = null where source_id in (from unnamed_sources);
update raw.sources set host = null where getvariable('needle') is not null and holds_needle(host);

-- Without its state, a file can only be read from the start.
update raw.sources
set parser_state = null, read_bytes = 0
where parser_state is not null
    and (file is null or names_project(parser_state) or getvariable('needle') is not null and holds_needle(parser_state));

-- A digest that fits no rows makes the next inspection write its own.
update inspected.digests
set digest = 0
where exists (from doomed where doomed.table_name = digests.table_name and doomed.project is not distinct from digests.project);

delete from inspected.digests
where not exists (
    from survivors where survivors.table_name = digests.table_name and survivors.project is not distinct from digests.project
);

create or replace temp macro other_projects(projects) as
    list_filter(projects, lambda project: not ((getvariable('scope') is null or is_in_project(project)) and holds_needle(project)));

create or replace temp table altered_results as
select result_id from doomed where table_name in ('raw.checks', 'raw.findings')
union
select result_id
from raw.checks
join result_times using (result_id)
where other_projects(projects) <> projects and (getvariable('before') is null or ts < getvariable('before'));

-- A result that has lost a part must not pass for the whole one when a later run finds the same.
create or replace temp table kept_checks as
select * replace (hash(result_id) as result_id, other_projects(projects) as projects)
from raw.checks
where result_id in (from altered_results)
    and (other_projects(projects) <> [] or projects is null or projects = [])
order by rowid;

delete from raw.checks where result_id in (from altered_results);
insert into raw.checks from kept_checks;
update raw.findings set result_id = hash(result_id) where result_id in (from altered_results);
update raw.runs set result_id = hash(result_id) where result_id in (from altered_results);

delete from raw.checks where result_id not in (select result_id from raw.runs);
delete from raw.findings where result_id not in (select result_id from raw.runs);
