-- title: A hook keeps the agent waiting
-- severity: warn
-- needs: timed-calls
-- only_if: exists (from window_time_ledger where activity = 'hook')
-- fix: Make the hook quicker, or have the client run it less often or in the background.
-- private: subject as task
-- opens: activity = 'hooks', item = hook
-- resolved_when: (
-- resolved_when:     select has_fallen(earlier, seconds, earlier.evidence ->> 'source')
-- resolved_when:         and (contains(earlier.evidence ->> 'hook', 'Tool') or coalesce(median_s, 0) <= (earlier.evidence ->> 'median_s')::double / 2)
-- resolved_when:     from (
-- resolved_when:         select sum(duration_s) as seconds, median(duration_s) as median_s from window_session_events
-- resolved_when:         where kind = 'hook' and hook = (earlier.evidence ->> 'hook') and coalesce(task, hook) = earlier.subject
-- resolved_when:     )
-- resolved_when: )
-- setting: slow_hook_min_s = 900 # The least time that a hook must have taken.
-- setting: slow_hook_min_pct = 1 # The least share of all time in the window.
--
-- The client waits for a hook each time it runs. The stake is the logged time of one command at one event, and at
-- most what the time ledger gives that event, since hooks run side by side. It is only a note once the hook has
-- stopped showing up in the logs of those who had it. Fewer runs resolve it only for a hook on tools, since the others
-- run as often as people prompt.
-- False positives: a hook that has to finish first, such as one that runs the tests before the agent may stop.
with total as (select sum(seconds) as total_s from window_time_ledger),
waited as (select source, item as hook, sum(seconds) as waited_s from window_time_ledger where activity = 'hook' group by all),
events as materialized (from window_session_events where kind in ('hook', 'prompt')),
hooks as (
    select
        source, hook, task, sum(duration_s) as own_s, count(*) as runs, median(duration_s) as median_s,
        count(distinct session_id) as sessions, count(distinct person) as people, list(distinct person) as persons, list(distinct project) as projects, max(ts) as last_at,
        list(distinct struct_pack(person, project)) as places,
        if(count(distinct project) = 1, min(project), null) as only_project,
        arg_max(struct_pack(file, line), (duration_s, ts)) as slowest
    from events
    where kind = 'hook'
    group by source, hook, task
),
judged as (
    select
        *,
        least(own_s, waited_s) as seconds,
        (
            -- At its earlier rate, it would have run ten more times since.
            select count(*) filter (ts > last_at) >= greatest(10, 10 * count(*) filter (ts <= last_at) / runs)
            from events
            where kind = 'prompt' and events.source = hooks.source and list_contains(places, struct_pack(person, project))
        ) as has_stopped
    from hooks
    join waited using (source, hook)
    cross join total
    where seconds >= greatest(getvariable('slow_hook_min_s'), total_s * getvariable('slow_hook_min_pct') / 100)
),
named as (select *, concat('the ', hook, ' hook', ' `' || redactable('task', task) || '`') as named from judged)
select
    coalesce(getvariable('scope'), only_project) as project,
    coalesce(task, hook) as subject,
    source || ' ' || hook as identity,
    if(has_stopped, 'info', 'warn') as severity,
    format(
        '{} waited {} for {}, {} of all working time. It ran {} in {}, and usually took {}',
        client_name(source), span(seconds), named, percent(seconds, total_s), counted(runs, 'time'), counted(sessions, 'session'), span(median_s)
    ) as message,
    case
        when has_stopped then format('Nothing to change: no wait for {} has been logged since {}.', named, short_day(last_at))
        -- What follows these events depends on the hook's answer, so it cannot run in the background.
        when regexp_matches(hook, '^(PreTool|Permission)') then concat_ws(
            ' ', format('Make {} quicker, or run it for fewer calls.', named), advice(source, 'narrow_a_hook'), advice(source, 'find_a_hook')
        )
        when regexp_matches(hook, '^(Pre|UserPrompt|SessionStart|SubagentStart)') or advice(source, 'detach_a_hook') is null then concat_ws(
            ' ', format('Make {} quicker, or have it start its slow part in the background.', named), advice(source, 'find_a_hook')
        )
        else concat_ws(' ', format('Run {} in the background, unless the agent needs its answer.', named), advice(source, 'detach_a_hook'), advice(source, 'find_a_hook'))
    end as fix,
    slowest.file as file,
    slowest.line as line,
    seconds as at_stake_s,
    source,
    hook,
    runs,
    sessions,
    people,
    if(has_stopped, null, persons) as persons,
    projects,
    round(median_s, 2) as median_s
from named
order by seconds desc, source, hook, task
