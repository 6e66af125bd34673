-- A level that was logged without a working folder belongs to that of its thread.
update raw.rate_limits
set path = threads.path
from raw.threads
where rate_limits.path is null and threads.key = rate_limits.thread_key and threads.path is not null
