-- A level of use counts from when it was first logged.
from rivals
qualify row_number() over (partition by key order by ts, thread_key) = 1
