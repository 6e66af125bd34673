-- How long each kind of tool call in scope waited for approval, from `replay.since` until
-- `replay.until`. A call that somebody refused counts at any time.
with waits as (
    select call_key as response_key, item, sum(micros) / 1e6 as seconds
    from raw.spent_time
    where activity = 'approval' and ts >= getvariable('replay.since') and ts < getvariable('replay.until')
    group by all
),
calls as (
    select
        thread_key, response_key, project, kind, tool, typed_programs, coalesce(task, tool) as item, was_asked,
        -- No rule admits a command that substitutes, writes to a file, or leaves the project. A team has no commands to tell by.
        coalesce(
            regexp_matches(regexp_replace(command, '>&\d|> */dev/null', '', 'g'), '[$`>]')
                or len([1 for folder in regexp_extract_all(command, '\bcd +["'']?(/[^ ;&|"'']*)', 1) if not starts_with(folder, coalesce(root, path))]) > 0,
            false
        ) as defeats_rules,
        outcome is not distinct from 'refused' as is_refused,
        uses.ts >= getvariable('replay.since') and uses.ts < getvariable('replay.until') as is_within
    from raw.tool_uses as uses
    left join raw.tool_results using (key)
    left join raw.paths using (path)
    where in_scope(project) and kind in ('edit', 'shell', 'read', 'search', 'web', 'mcp') and (is_within or is_refused)
),
-- Equal calls of one response share their wait.
shared as (
    select calls.*, seconds / count(*) over (partition by response_key, item) as own_s from calls join waits using (response_key, item)
    union all
    select calls.*, 0 from calls anti join waits using (response_key, item) where is_refused or kind = 'edit' or getvariable('replay.counts_calls')
)
select
    source, person, if(person is null, null, project) as project, kind, tool, typed_programs, defeats_rules,
    count(*) filter (is_within) as calls,
    count(*) filter (own_s > 0) as waiting_calls,
    count(*) filter (is_refused and is_within) as refused_calls,
    bool_or(is_refused) as was_ever_refused,
    sum(own_s)::double as seconds,
    coalesce(sum(own_s) filter (was_asked), 0)::double as logged_s
from shared
join raw.thread_owners using (thread_key)
group by all
order by all
