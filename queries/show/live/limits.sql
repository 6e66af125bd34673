-- The latest level of each open window of the plan that the session draws on.
select window_s, used_pct, resets_at
from rate_limits as levels
where ts <= getvariable('now') and resets_at > getvariable('now')
    and exists (
        from raw.thread_owners as owners
        where in_session(owners.session_id) and owners.source = levels.source and owners.person is not distinct from levels.person
    )
qualify row_number() over (partition by window_s order by ts desc, used_pct desc) = 1
order by window_s
