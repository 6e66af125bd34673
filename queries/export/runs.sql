-- A run over all projects covers this one too.
from runs
where (project is null or in_scope(project))
    and in_window(ran_at)
