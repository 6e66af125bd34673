-- Holds the threads of the new part to the rows that it has of them.
create or replace temp view named_projects as select distinct coalesce(project, '') as project from shared_paths where is_named;

-- A thread that only passed through a shared project does not name the project that it began in, and goes with its rows.
create or replace temp table unplaced_threads as
select key
from part_threads
where project in (from withdrawn_projects)
    or project not in (from named_projects) and key not in (select key from earlier_threads where project is not null);

-- These got no newer rows, so their end stays where it was.
create or replace temp table unnamed_threads as
select key, max(earlier.last_at) as shared_until
from part_threads
join earlier_threads as earlier using (key)
where coalesce(part_threads.project, '') not in (from named_projects)
    and key not in (select key from thread_projects where coalesce(project, '') in (from named_projects))
group by key;

update part_threads
set last_at = shared_until, weight = weight - epoch_us(last_at) + epoch_us(shared_until)
from unnamed_threads
where part_threads.key = unnamed_threads.key and last_at > shared_until;

update part_threads set project = null where key in (from unplaced_threads);

delete from part_threads
where key not in (from needed_threads)
    and (
        key in (from unplaced_threads)
        or key in (select key from unnamed_threads) and key in (from raw.forgotten)
        or project is null and exists (from withdrawn_projects)
    );
