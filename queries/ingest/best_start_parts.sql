-- The fullest telling of a part counts.
from rivals
qualify row_number() over (partition by key order by bytes desc, ts) = 1
