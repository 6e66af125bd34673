-- title: Agents stood still, waiting for approval
-- severity: warn
-- needs: timed-calls
-- fix: Let the client run these calls without asking, if you can accept what that gives up.
-- private: none
-- resolved_when: false
-- setting: approval_min_s = 1800 # The least time that the waits must have taken.
-- setting: approval_min_pct = 5 # The least share of all time in the window.
--
-- Few logs say when a permission prompt was open, so this is mostly an estimate. It counts a normally instant tool
-- that took over five seconds, a command that outlasted its own timeout, and the time before a command began to
-- run, where the log shows that. One wait counts for ten minutes at most. Questions and plans are meant to be
-- waited for, and are left out.
-- False positives: hooks whose time is not logged, and a person who was reviewing each edit on purpose.
with total as (select sum(seconds) as total_s from window_time_ledger),
kinds as (
    select source, coalesce(task, tool) as item, min(kind) as kind, min(tool) as tool
    from window_tool_calls
    where kind in ('edit', 'shell', 'read', 'search', 'web', 'mcp')
    group by all
),
waits as materialized (
    select source, item, if(kind in ('edit', 'shell'), kind, 'other') as kind, tool, session_id, person, seconds
    from window_time_ledger
    join kinds using (source, item)
    where activity = 'approval'
),
by_item as (select source, kind, item, bool_and(item = tool) as is_tool, sum(seconds) as item_s from waits group by all),
longest as (
    select
        source, kind,
        list(format('{} ({})', if(is_tool, item, redactable('task', item)), span(item_s)) order by item_s desc, item)[:3] as longest,
        list(item order by item_s desc, item)[:3] as items
    from by_item
    group by source, kind
),
-- A rule is worth adding for a task that kept several sessions waiting. One for a whole interpreter or network
-- client would allow anything. Commands that only read ask in unusual forms alone, which such a rule would not match.
by_task as (
    select source, kind, task, format('`{}({} *)`', min(tool), redactable('task', task)) as permission, sum(seconds / parts) as task_s
    from (select *, unnest(string_split(item, ' && ')) as task, len(string_split(item, ' && ')) as parts from waits where kind = 'shell')
    where task <> tool
        and not regexp_matches(task, '^(python3?|node|bash|sh|sed|awk|curl|rm|sudo|go run|gh api|git (push|reset|rebase|checkout))( |$)')
        and task not similar to 'cat|ls|grep|rg|find|head|tail|wc|echo|pwd|which|git (status|log|diff|show|branch|rev-parse|reflog)'
    group by source, kind, task
    having count(distinct session_id) >= 2
),
allowed as (
    from (
        select source, kind, sum(seconds) as seconds, count(distinct session_id) as sessions, count(distinct person) as people
        from waits
        group by source, kind
    )
    join longest using (source, kind)
    left join (select source, kind, list(permission order by task_s desc, task)[:4] as permissions from by_task group by all) using (source, kind)
)
select
    getvariable('scope') as project,
    case kind when 'edit' then 'edits' when 'shell' then 'commands' else 'other tools' end as subject,
    source as identity,
    format(
        'An estimated {} in {} went on {} waiting for approval, {} of all working time. Longest: {}',
        span(seconds), counted(sessions, client_name(source) || ' session'), subject, percent(seconds, total_s), in_words(longest)
    ) as message,
    case kind
        when 'edit' then advice(source, 'allow_edits')
        when 'shell' then coalesce(format(advice(source, 'allow_these_commands'), in_words(permissions)), advice(source, 'allow_commands'))
        else advice(source, 'allow_other_tools')
    end as fix,
    seconds as at_stake_s,
    sessions,
    people,
    items
from allowed, total
where seconds >= greatest(getvariable('approval_min_s'), total_s * getvariable('approval_min_pct') / 100)
order by seconds desc, source, kind
