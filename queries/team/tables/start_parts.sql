-- The size of a part of a thread's start. A file below a home folder is not named, since that is no project's file.
-- thread: thread_key
-- is_replaced: thread_key in (select key from held_threads)
select
    key, ts, project, bytes as weight, null::timestamptz as born_at, thread_key, kind,
    if(kind = 'instructions', null, name) as part_name, if(kind = 'instructions' and not is_home, name, null) as relative_path, bytes, is_named
from raw.start_parts
join shared_paths on logged is not distinct from path
