-- Adds the bad lines that no other copy of their file has brought.
insert into raw.rejects
from new_rejects
anti join raw.rejects using (key)
anti join raw.forgotten using (key)
qualify row_number() over (partition by key order by new_rejects.rowid) = 1
order by new_rejects.rowid
