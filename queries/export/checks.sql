-- The checks of the exported runs.
from checks
where (project is null or in_scope(project))
    and run_id in (select run_id from runs where in_window(ran_at))
