-- The logged parts of their threads' starts.
select session_key, thread_key, kind, name, bytes
from raw.start_parts
join profiled_threads using (thread_key)
