-- What a lever can take out of the start of each thread that has calls to replay.
select thread_key, kind, name, tokens
from raw.start_items
where kind in ('skill', 'mcp', 'instructions') and name is not null
    and thread_key in (select thread_key from raw.responses where ts >= getvariable('replay.since') and ts < getvariable('replay.until'))
