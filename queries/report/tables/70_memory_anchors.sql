-- section: Memory
-- title: What the memory claims
-- audit: memory
-- about: Each kind of anchor in the agents' notes, by whether it still holds.
select
    kind,
    count(*) filter (verdict = 'live') as live,
    count(*) filter (verdict = 'stale') as stale,
    count(*) filter (verdict = 'unverified') as unverified,
    count(*) filter (verdict = 'skipped') as skipped
from anchors
where project in (from inspected_projects)
group by kind
order by stale desc, live desc, kind
