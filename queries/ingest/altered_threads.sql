-- The merged threads that are new, or differ from the rows that they replaced in more than having gone on.
select key
from (
    select * exclude (last_at, source_id) from raw.threads semi join rivals using (key)
    except
    select * exclude (last_at, source_id) from replaced
)
