-- The work of a child goes with its dispatch. That work may hold dispatches too, so this is repeated.
insert into doomed
with gone_children as (
    select thread_key as own_thread from dispatched_threads where dispatch_key in (select unit from doomed)
),
units as (
    select unit
    from judged
    anti join doomed using (unit)
    group by unit
    having bool_or(own_thread in (from gone_children))
        and (getvariable('before') is null or max(ts) < getvariable('before'))
)
from judged semi join units using (unit)
