-- The findings of the exported runs.
from findings
where in_scope(project)
    and run_id in (select run_id from runs where in_window(ran_at))
