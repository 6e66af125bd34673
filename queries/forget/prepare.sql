-- The tests that `forget` puts to a row. They read the variables scope, before and needle, each NULL
-- when it was not given, and short_scope, which is the scope with ~ for the home.
create or replace temp macro is_in_project(project) as
    project = getvariable('scope') or starts_with(project, getvariable('scope') || '/');

-- JSON can spell any character as an escape, so it is also searched as DuckDB would write it.
create or replace temp macro searchable(text) as
    case when contains(text, '\') then concat_ws(chr(31), text, try(json(text)::varchar)) else text end;

create or replace temp macro holds_needle(text) as
    getvariable('needle') is null
    or coalesce(contains(lower(text), lower(getvariable('needle'))), false)
    or coalesce(contains(lower(text), lower((to_json(getvariable('needle'))::varchar)[2:-2])), false);

-- Claude Code names a project's folder after its path.
create or replace temp macro slug(path) as regexp_replace(path, '[^A-Za-z0-9]', '-', 'g');

create or replace temp table project_folders as
select folder
from (select path as folder from raw.logged_paths where is_in_project(project) union select getvariable('scope'))
where starts_with(folder, '/');

set variable project_pattern = (
    select '(' || string_agg(regexp_escape(name), '|') || ')($|[^\pL\pN_.-]|\.($|\s))'
    from (
        select folder as name from project_folders where not starts_with(folder, getvariable('scope') || '/')
        union
        select unnest([getvariable('short_scope'), '/' || slug(folder)]) from project_folders where folder = getvariable('scope')
    )
);

create or replace temp macro names_project(text) as
    coalesce(regexp_matches(text, getvariable('project_pattern')), false);

-- One row for each row of every table that is searched. A column that its table lacks is NULL.
create or replace temp table candidates (
    table_name varchar,
    row_id bigint,
    key ubigint,
    source_id ubigint,
    thread_key ubigint,
    launch_key ubigint,
    partner_key ubigint,
    result_id ubigint,
    project varchar,
    path varchar,
    ts timestamptz,
    has_needle boolean,
    has_project_name boolean
);
