-- What the queries in `tables` read. The variable `shared_paths` lists each logged path whose rows are shared.
create or replace temp table shared_paths as
select *, true as is_shared
from (
    select unnest(
        from_json(getvariable('shared_paths'), '[{"logged": "varchar", "folder": "varchar", "project": "varchar", "is_home": "boolean"}]'),
        recursive := true
    )
);

-- A file outside its project is not named, and neither is one in a project that is a whole home.
create or replace temp macro inside(file, is_home) as
    if(is_home or regexp_matches(file, '^([/\\~$%]|[A-Za-z][A-Za-z0-9+.-]*:|\.\.[/\\])'), null, file);

create or replace temp macro without_home(text) as
    if(regexp_matches(text, '[/\\-]'), regexp_replace(text, getvariable('home_pattern'), '\1~', 'g'), text);

create or replace temp macro without_host(text) as
    regexp_replace(text, getvariable('host_pattern'), '\1<host>\2', 'g');
