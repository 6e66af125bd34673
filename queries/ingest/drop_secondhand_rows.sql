-- Telemetry and a client's table of usage may tell of calls that its transcript holds. The transcript knows more, so it
-- counts.
create or replace temp table secondhand as
with own_sessions as (
    select
        session_id,
        arg_min(path, started_at) as own_path,
        -- A thread that only the table of usage tells of has no transcript.
        max(last_at) filter (
            key not in (select thread_key from raw.responses where is_restated)
            or key in (select thread_key from raw.responses where is_restated is not true)
        ) + interval 1 minute as own_until
    from raw.threads
    where not is_secondhand
    group by session_id
)
select key as thread_key, session_id, own_path, own_until
from raw.threads
left join own_sessions using (session_id)
where is_secondhand;

create or replace temp table repeated_responses as
with responses as (
    select
        responses.key, request_key, enclosing_key, session_id, is_total, responses.started_at, ts,
        case when is_restated then 2 when is_secondhand then 1 else 0 end as remoteness,
        (input_tokens, cache_read_tokens, cache_write_5m_tokens + cache_write_1h_tokens) as counts,
        input_tokens + cache_read_tokens + cache_write_5m_tokens + cache_write_1h_tokens as context_tokens,
        own_until
    from raw.responses
    join raw.threads on threads.key = responses.thread_key
    left join (select thread_key, own_until from secondhand) using (thread_key)
),
own as (from responses where remoteness = 0),
told as (from responses where remoteness > 0)
-- A call is known by the provider's id for it or, where either side has none, by its session and input.
select key from told where request_key in (select request_key from own union all select key from own)
union all
select told.key
from told
join responses as better using (session_id, counts)
where better.remoteness < told.remoteness
    and (told.request_key is null or better.request_key is null)
    and better.is_total is not true
    and better.context_tokens is not null
union all
-- A call of which the transcript has only a sum is in that sum.
select told.key
from told
join own using (session_id)
where own.is_total and told.ts between own.started_at and own.ts and told.context_tokens <= own.context_tokens
union all
-- A sum, or a call without counts, adds nothing to a transcript.
select key from told where ts <= own_until and (is_total or context_tokens is null)
union all
-- A span repeats the counts of one below it, which another file holds.
select key from told where key in (select enclosing_key from told);

create or replace temp table repeated_uses as
select key
from raw.tool_uses
join secondhand using (thread_key)
where ts <= own_until
    or id_hash in (select key from raw.tool_uses anti join secondhand using (thread_key));

create or replace temp table repeated_events as
select key from raw.session_events join secondhand using (thread_key) where ts <= own_until;

-- The transcript has the dispatch of a child of its time.
create or replace temp table repeated_children as
select key
from raw.threads
join secondhand on thread_key = key
where (kind is not null or launch_key is not null) and started_at <= own_until;

-- The calls that are left belong to the transcript's project. Those of its time are ones that it does not log.
create or replace temp table misplaced_responses as
select key, own_path, own_until
from raw.responses
join secondhand using (thread_key)
anti join repeated_responses using (key)
where path is null and own_path is not null or ts <= own_until and not stands_alone;

create or replace temp table affected as
select thread_key as key from raw.responses where key in (from repeated_responses union all select key from misplaced_responses)
union
select thread_key from raw.tool_uses semi join repeated_uses using (key)
union
select thread_key from raw.session_events semi join repeated_events using (key)
union
from repeated_children;

-- The innermost span of a call may leave it to the others to name the model.
update raw.responses
set model = enclosing.model, price_model = enclosing.price_model
from raw.responses as enclosing
where responses.enclosing_key = enclosing.key and responses.model is null;

delete from raw.responses where key in (from repeated_responses);
delete from raw.tool_uses where key in (from repeated_uses);
delete from raw.tool_results where key in (from repeated_uses);
delete from raw.session_events where key in (from repeated_events);
update raw.threads set kind = null, launch_key = null where key in (from repeated_children);

update raw.responses
set
    path = coalesce(path, own_path),
    stands_alone = stands_alone or (ts <= own_until) is true,
    previous_key = if(ts <= own_until, null, previous_key)
from misplaced_responses
where responses.key = misplaced_responses.key;
