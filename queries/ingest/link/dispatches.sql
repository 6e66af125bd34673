-- Derives what no single line says: which child answered which call, and how that ended.
create or replace temp table launches as
select
    uses.key, uses.ts, uses.path, uses.source_id, uses.line, uses.prompt_hash, launched_agent, requested_model,
    coalesce(uses.id_hash, uses.key) as id_hash, uses.branch,
    callers.source, callers.session_id, callers.trusts_last_word,
    results.ts as result_ts, results.outcome, error, child_key, in_background, duration_s, model
from raw.tool_uses as uses
join rooted_threads as callers on callers.key = uses.thread_key
left join raw.tool_results as results on results.key = uses.key
-- A skill may run in an agent of its own.
where launched_agent is not null or uses.kind = 'skill' and child_key is not null;

-- A child is named by its call's result, by its meta file or by a notification. Failing those, it
-- opens with the call's prompt; equal prompts are matched in order.
create or replace temp table children as
with named as (
    select key as launch_key, child_key, 1 as rank from launches where child_key is not null
    union all
    select launches.key, threads.key, 2
    from rooted_threads as threads
    join launches on launches.id_hash = threads.launch_key
    -- An id that can recur only counts within its session.
    where launches.key = launches.id_hash or launches.session_id = threads.session_id
    union all
    select launch_key, thread_key, 3 from raw.endings where launch_key is not null and thread_key is not null
),
by_name as (
    select launch_key, child_key
    from named
    semi join launches on launches.key = named.launch_key
    left join (select key as child_key, true as is_read from rooted_threads) using (child_key)
    qualify row_number() over (partition by launch_key order by is_read nulls last, rank, child_key) = 1
),
other_launches as (
    select key, session_id, prompt_hash, row_number() over (partition by session_id, prompt_hash order by ts, line, key) as turn
    from launches
    anti join by_name on by_name.launch_key = launches.key
    where coalesce(outcome, '') not in ('refused', 'blocked')
        and not regexp_matches(coalesce(error, ''), '^(InputValidationError|Agent type )')
),
other_children as (
    select key, session_id, prompt_hash, row_number() over (partition by session_id, prompt_hash order by started_at, key) as turn
    from rooted_threads
    anti join by_name on by_name.child_key = rooted_threads.key
    where child_id is not null and coalesce(kind, 'spawned') = 'spawned'
),
all_links as (
    from by_name
    union all
    select other_launches.key, other_children.key
    from other_launches
    join other_children using (session_id, prompt_hash, turn)
)
-- A later call may resume a child. Its work stays with the first, so that it is counted once.
select launch_key, all_links.child_key, row_number() over (partition by all_links.child_key order by ts, launch_key) = 1 as is_first
from all_links
join launches on launches.key = all_links.launch_key;

delete from raw.session_dispatches where hash(session_id) in (from linked);

insert into raw.session_dispatches by name
with last_words as (
    select
        -- A forked session names a child under its own id, but the call is the same.
        coalesce(child_key, thread_key, launch_key) as thread_key,
        -- A workflow's journal has no times.
        coalesce(arg_max(outcome, ts) filter (not is_own_word), max(outcome) filter (ts is null)) as told_outcome,
        max(ts) filter (not is_own_word) as told_at,
        arg_max_null(duration_s, ts) filter (not is_own_word) as told_duration_s,
        arg_max(outcome, ts) filter (is_own_word) as own_outcome,
        max(ts) filter (is_own_word) as own_at
    from raw.endings
    left join children using (launch_key)
    where thread_key in (from linked) or launch_key in (from linked)
    group by all
),
working_children as (
    select thread_key from raw.responses where in_child and thread_key in (select child_key from children)
),
-- A child that is used again is idle from each answer to its next call.
pauses as (
    select later.thread_key, later.started_at as resumed_at, epoch(later.started_at - earlier.finished_at) as idle_s
    from raw.responses as later
    join raw.responses as earlier on earlier.key = later.previous_key and earlier.thread_key = later.thread_key
    where later.thread_key in (select key from rooted_threads where child_id is not null)
        and later.started_at > earlier.finished_at and later.prompt_bytes > 0
        and earlier.key not in (select response_key from raw.tool_uses where in_child and response_key is not null)
),
called as (
    select
        launches.*,
        case when is_first then children.child_key end as thread_key,
        -- Some clients tell the parent of every background child, and others need not.
        case
            when not in_background and launches.outcome = 'blocked' then 'refused'
            -- Before 2.1.199, an API error in a child came back as if it were the answer.
            when not in_background and launches.outcome = 'ok' and own_outcome = 'failed' then 'failed'
            when not in_background then launches.outcome
            when told_outcome = 'ok' and own_outcome = 'failed' then 'failed'
            else coalesce(told_outcome, case when trusts_last_word then own_outcome end, 'unfinished')
        end as ended_as,
        case
            when not in_background then result_ts
            when trusts_last_word then coalesce(own_at, told_at)
            else told_at
        end as ended_at,
        told_duration_s,
        coalesce(launched_agent, threads.agent, 'general-purpose') as agent,
        coalesce(children.child_key not in (from working_children), true)
            and (ended_as = 'ok' or threads.key is null and (ended_as in ('killed', 'unfinished') or children.child_key is not null)) as lacks_child
    from launches
    left join children on children.launch_key = launches.key
    left join (select key, agent from rooted_threads) as threads on threads.key = children.child_key
    left join last_words on last_words.thread_key = coalesce(children.child_key, launches.key)
),
from_calls as (
    select
        source || ':' || hex(key) as dispatch_id, source, session_id, thread_key,
        ts as started_at, ended_at as finished_at, path, agent, source as runtime,
        coalesce(model, requested_model) as model, ended_as as outcome,
        case
            when ended_as not in ('refused', 'unfinished')
            then coalesce(duration_s, told_duration_s, greatest(epoch(ended_at - ts) - coalesce(idle_s, 0), 0))
        end as duration_s,
        error, source_id, line, branch, lacks_child
    from called
    left join (select key, sum(idle_s) as idle_s from called join pauses using (thread_key) where resumed_at <= ended_at group by key) using (key)
),
-- A workflow's agents have no call of their own.
without_calls as (
    select
        source || ':' || hex(key) as dispatch_id, source, session_id, key as thread_key,
        started_at, coalesce(own_at, told_at, if(told_outcome is null, null, last_at)) as finished_at, path,
        coalesce(agent, default_agent, 'default') as agent,
        source as runtime,
        coalesce(told_outcome, own_outcome, 'unfinished') as outcome,
        epoch(finished_at - started_at) as duration_s,
        source_id, 1 as line, false as lacks_child
    from rooted_threads
    anti join children on children.child_key = rooted_threads.key
    left join last_words on last_words.thread_key = rooted_threads.key
    where kind = 'spawned'
),
-- A spawn that a hook logged is the same dispatch as the call in the transcript.
only_in_hooks as (
    select
        'yakos:' || hex(key) as dispatch_id, 'yakos' as source, session_id, ts as started_at, path,
        spawned_agent as agent, 'claude' as runtime, source_id, line
    from raw.hook_events as hooks
    where spawned_agent is not null
        and hash(session_id) in (from linked)
        and not exists (
            from from_calls
            where from_calls.session_id = hooks.session_id
                and from_calls.agent = hooks.spawned_agent
                and hooks.ts between started_at - interval 60 second
                    and coalesce(finished_at, started_at) + interval 60 second
        )
)
from from_calls
union all by name from without_calls
union all by name from only_in_hooks
order by started_at, dispatch_id;
