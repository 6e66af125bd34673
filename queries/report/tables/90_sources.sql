-- section: Sources
-- title: Logs read
-- about: All that the store has read, for every project and time. Lines of a type that retrolog does not know are passed over.
-- reads: logs
select
    format as source,
    count(*) as files,
    sum(lines) as lines,
    sum(passed_over) as passed_over,
    sum(rejected) as rejected,
    max(read_at) as last_read_at
from sources
group by format
order by lines desc, format
