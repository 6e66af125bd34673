-- A thread that only passed through a shared project does not name the project that it began in, and goes with its rows.
create or replace temp table unplaced_threads as
select key
from part_threads
where project in (from withdrawn_projects)
    or project not in (select project from shared_paths where is_named and project is not null)
    and key not in (select key from earlier_threads where project is not null);

update part_threads set project = null where key in (from unplaced_threads);

delete from part_threads
where key not in (from needed_threads)
    and (key in (from unplaced_threads) or project is null and exists (from withdrawn_projects));
