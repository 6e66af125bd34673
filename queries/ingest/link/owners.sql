-- Says whom each thread worked for.
delete from raw.thread_owners where thread_key in (from linked);

insert into raw.thread_owners
with dispatches as (
    select dispatch_id, session_id, thread_key, started_at, agent from raw.session_dispatches where thread_key in (from linked)
),
by_session as (
    select session_id, min(dispatch_id) as dispatch_id, arg_min(agent, dispatch_id) as agent, bool_or(is_billed) as is_billed
    from raw.headless_runs
    where hash(session_id) in (from linked)
    group by session_id
),
-- A child serves the prompt under which the lead last handed out work before the child began.
handed_out as (
    select session_id, ts, turn
    from raw.tool_uses as uses
    join rooted_threads as threads on threads.key = uses.thread_key
    where uses.kind in ('dispatch', 'skill') and turn is not null
),
turns as (
    select dispatch_id, turn
    from dispatches
    asof join handed_out on handed_out.session_id = dispatches.session_id and dispatches.started_at >= handed_out.ts
)
select
    threads.key as thread_key,
    threads.source,
    threads.session_id,
    case
        when child_id is null then coalesce(by_session.agent, 'lead')
        else coalesce(dispatches.agent, threads.agent, '(' || kind || ')', '(background)')
    end as agent,
    case when child_id is null then by_session.dispatch_id else dispatches.dispatch_id end as dispatch_id,
    coalesce(is_billed, false) as is_billed,
    turn,
    null::varchar as person
from rooted_threads as threads
left join dispatches on dispatches.thread_key = threads.key
left join turns on turns.dispatch_id = dispatches.dispatch_id
left join by_session on by_session.session_id = threads.session_id;
