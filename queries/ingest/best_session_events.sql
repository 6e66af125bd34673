-- An event is credited to the earliest transcript, like a response.
from rivals
qualify row_number() over (partition by key order by ts, revision desc, file_born_at, thread_key, line) = 1
