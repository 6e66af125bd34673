-- section: Memory
-- title: Notes to rewrite first
-- audit: memory
-- about: The ten memory files with the most stale anchors, and their share of all that could be checked.
select
    memory_file,
    count(*) filter (verdict = 'stale') as stale_anchors,
    100.0 * stale_anchors / count(*) as stale_pct,
    min(removed_at) filter (verdict = 'stale') as first_stale_at
from anchors
where project in (from inspected_projects)
    and verdict in ('live', 'stale')
group by project, memory_file
having stale_anchors > 0
order by stale_anchors desc, memory_file
limit 10
