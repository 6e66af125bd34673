-- A name counts from when it was first logged, but a later title replaces an earlier one.
from rivals
qualify row_number() over (partition by key order by if(kind = 'title', ts, null) desc, ts, name) = 1
