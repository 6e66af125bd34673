-- What the queries in `tables` read. `shared_paths` has every logged path, and `is_named` marks those of the projects
-- that this share is for. `foreign_files` lists the files that lie in another repository than their session.
create or replace temp table shared_paths (logged varchar, folder varchar, project varchar, is_home boolean, is_named boolean);
create or replace temp table foreign_files (file_path varchar, path varchar, is_foreign boolean);
create or replace temp table withdrawn_projects (project varchar);

-- The threads that have rows in the new part, as far as it has been merged.
create or replace temp table thread_projects (key ubigint, project varchar);
create or replace temp view needed_threads as select distinct key from thread_projects;
