-- The last $1 rejects to be stored, in order.
select file, line, reason
from (select rowid as place, * from raw.rejects order by rowid desc limit $1)
left join raw.sources using (source_id)
order by place
