-- Gives each second of a lead's turn to what it was waiting for, between `since` and `until` in `scope`.
--
-- Every span's start and end cut its session into pieces. A piece goes in equal parts to the spans of one
-- class that cover it: to work if there is any, else to the calls that wait for a person, else to background
-- children, else to the turn itself. A span's total is the difference of two running sums of those parts.
-- Times are in whole microseconds, so that no total can fall below zero.
create or replace macro raw.time_ledger(since, until, scope) as table
with active as materialized (
    select session_id
    from (
        select owners.session_id, min(started_at) as first_at, max(last_at) as last_at
        from raw.threads
        join raw.thread_owners as owners on thread_key = key
        group by owners.session_id
    )
    where last_at >= since and first_at < until
),
responses as materialized (
    select
        call_id, session_id, dispatch_id, project, source, agent, branch, person, turn, is_subagent, model,
        epoch_us(finished_at) as ends,
        ends - (coalesce(duration_s, 0) * 1e6)::bigint as starts
    from model_calls
    semi join active using (session_id)
    where finished_at is not null and stands_alone is not true
),
handed_over as materialized (
    select dispatch_id as child_id, session_id, agent as child, epoch_us(started_at) as starts, epoch_us(finished_at) as ends
    from raw.session_dispatches
),
tools as (
    select
        session_id, dispatch_id, project, source, agent, branch, person, turn, is_subagent,
        epoch_us(ts) + (duration_s * 1e6)::bigint as returned,
        -- A call is logged while the response is still being written, and runs once that is over.
        if(written between epoch_us(ts) and returned, written, epoch_us(ts)) as asked,
        case
            when waited_s is not null then if(waited_s > 5, epoch_us(ts) + (waited_s * 1e6)::bigint, null)
            when kind in ('edit', 'read', 'search', 'plan') and duration_s > 5 then returned
            when duration_s > 30 and task similar to 'cat|ls|grep|rg|head|tail|sed|wc|echo|pwd|which|mkdir|touch|chmod|git (status|log|diff|show|branch|add)' then returned
            when duration_s > 3600 and kind <> 'dispatch' then returned
        end as approved,
        if(kind = 'dispatch' or child is not null, 'subagent', 'tool') as activity,
        coalesce(child, task, tool) as item,
        coalesce(task, tool) as awaited
    from tool_calls
    semi join active using (session_id)
    left join (select call_id as model_call_id, ends as written from responses) using (model_call_id)
    left join (select child_id, child from handed_over) on child_id = source || ':' || call_id
    where duration_s is not null
),
steps as materialized (
    select session_id, dispatch_id, project, source, agent, branch, person, turn, is_subagent, starts, ends, 'model' as activity, model as item
    from responses
    union all
    select
        session_id, dispatch_id, project, source, agent, branch, person, turn, is_subagent,
        unnest([asked, greatest(asked, approved)]), unnest([approved, returned]), unnest(['approval', activity]), unnest([awaited, item])
    from tools
    union all
    select
        session_id, dispatch_id, project, source, agent, branch, person, turn, is_subagent,
        epoch_us(ts) - (duration_s * 1e6)::bigint, epoch_us(ts), 'compaction', null
    from session_events
    semi join active using (session_id)
    where kind = 'compaction' and duration_s > 0
),
turns as materialized (
    select
        session_id, min(starts) as starts, max(ends) as ends,
        unnest(arg_max(struct_pack(dispatch_id, project, source, agent, branch, person), ends))
    from steps
    where not is_subagent and turn is not null
    group by session_id, turn
),
named_spans as not materialized (
    select
        * exclude (turn, is_subagent),
        case
            when is_subagent and activity = 'approval' then 'child waits'
            when is_subagent then if(activity = 'subagent', null, 'child works')
            when activity = 'approval' then 'waits'
            when activity = 'subagent' then 'awaits child'
            else 'works'
        end as class
    from steps
    union all by name
    select
        turns.* exclude (starts, ends), greatest(turns.starts, children.starts) as starts, least(turns.ends, children.ends) as ends,
        'subagent' as activity, child as item, 'background' as class
    from turns
    join handed_over as children using (session_id)
    where children.ends is not null
    union all by name
    select *, 'tool' as activity, 'turn' as class from turns
),
-- Only numbers go through the sorts; the names are joined on afterwards.
spans as materialized (
    select *, hash(session_id, dispatch_id, project, source, agent, branch, person, activity, item) as payer
    from named_spans
    where starts < ends and class is not null
),
-- From here on a class is its place in the list. One running sum counts the open spans of every class, each in 18 bits of its own.
edges as (
    select *, row_number() over so_far as position, lead(moment) over so_far - moment as length, sum(change * (1::hugeint << 18 * class)) over so_far as counts
    from (
        select
            hash(session_id) as session, payer, unnest([starts, ends]) as moment, unnest([1, -1]) as change,
            list_position(['works', 'awaits child', 'waits', 'child waits', 'background', 'turn', 'child works'], class) - 1 as class
        from spans
    )
    window so_far as (partition by session order by moment, change rows unbounded preceding)
),
pieces as materialized (
    select
        session, payer, class, change, position,
        case
            when make_timestamptz(moment) < since or make_timestamptz(moment) >= until then null
            when works = 0 and awaits > 0 and child_works = 0 and child_waits > 0 then 3
            when works + awaits > 0 then 0
            when waits > 0 then 2
            when in_background > 0 then 4
            when in_turn > 0 then 5
        end as taker,
        -- A wait for a person, or for something that the log does not name, counts for ten minutes at most.
        if(taker in (0, 4), length, least(length, 600000000))
            // case taker when 0 then works + awaits when 2 then waits when 3 then child_waits when 4 then in_background when 5 then in_turn end as part
    from (
        select
            * exclude (counts),
            (counts & 262143)::int as works, (counts >> 18 & 262143)::int as awaits, (counts >> 36 & 262143)::int as waits,
            (counts >> 54 & 262143)::int as child_waits, (counts >> 72 & 262143)::int as in_background,
            (counts >> 90 & 262143)::int as in_turn, (counts >> 108)::int as child_works
        from edges
    )
),
-- A piece lies just after the edge that opens it. Waiting for a child is work.
charged as (
    select payer, -change * sum(part) over (partition by session, class order by place rows unbounded preceding) as micros
    from (
        select session, if(class = 1, 0, class) as class, 2 * position as place, payer, change, 0 as part from pieces where class < 6
        union all
        select session, taker, 2 * position + 1, null, 0, part from pieces where part > 0
    )
)
select session_id, dispatch_id, project, source, agent, branch, activity, item, micros / 1e6 as seconds, person
from (select payer, sum(micros) as micros from charged group by payer)
join (select distinct payer, session_id, dispatch_id, project, source, agent, branch, person, activity, item from spans) using (payer)
where micros > 0 and (scope is null or project = scope or starts_with(project, scope || '/'))
