-- The size of a part of a thread's start. An instruction file that is no project's is named only if its name is one that every user has.
-- thread: thread_key
-- is_replaced: thread_key in (select key from held_threads)
select
    key, ts, project, bytes as weight, null::timestamptz as born_at, thread_key, kind,
    if(kind = 'instructions', null, name) as part_name,
    case
        when kind <> 'instructions' then null
        when not is_home and not starts_with(name, '…') then name
        when name similar to '…/(\.claude/|\.codex/)?(CLAUDE|CLAUDE\.local|AGENTS|MEMORY)\.md' then name
    end as relative_path,
    bytes, is_named
from raw.start_parts
join shared_paths on logged is not distinct from path
