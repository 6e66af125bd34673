-- Telemetry may tell of calls that a client's own transcript holds. The transcript knows more, so it counts.
create or replace temp table secondhand as
with own_sessions as (
    select session_id, arg_min(path, started_at) as own_path, max(last_at) + interval 1 minute as own_until
    from raw.threads
    where not is_secondhand
    group by session_id
)
select key as thread_key, session_id, own_path, own_until
from raw.threads
left join own_sessions using (session_id)
where is_secondhand;

-- A call is known by the provider's id for it or, where either side has none, by its session and input.
create or replace temp table repeated_responses as
with calls as (
    select
        responses.key, request_key, session_id, is_secondhand,
        (input_tokens, cache_read_tokens, cache_write_5m_tokens + cache_write_1h_tokens) as counts
    from raw.responses
    join raw.threads on threads.key = responses.thread_key
),
own as (from calls where not is_secondhand)
select key from calls where is_secondhand and request_key in (select request_key from own union all select key from own)
union all
select calls.key
from calls
join own using (session_id, counts)
where calls.is_secondhand and (calls.request_key is null or own.request_key is null);

create or replace temp table repeated_uses as
select key
from raw.tool_uses
join secondhand using (thread_key)
where ts <= own_until
    or id_hash in (select key from raw.tool_uses anti join secondhand using (thread_key));

create or replace temp table repeated_events as
select key from raw.session_events join secondhand using (thread_key) where ts <= own_until;

-- The calls that are left belong to the transcript's project. Those of its time are ones that it does not log.
create or replace temp table misplaced_responses as
select key, own_path, own_until
from raw.responses
join secondhand using (thread_key)
anti join repeated_responses using (key)
where path is null and own_path is not null or ts <= own_until and not stands_alone;

-- A transcript's call that lacks counts takes those of its telemetry.
create or replace temp table lent_counts as
select own.key as own_key, told.*
from raw.responses as own
join (from raw.responses semi join repeated_responses using (key)) as told on told.request_key = own.request_key
where own.input_tokens + own.output_tokens is null and told.input_tokens + told.output_tokens is not null;

update raw.responses
set
    input_tokens = told.input_tokens,
    output_tokens = told.output_tokens,
    cache_read_tokens = told.cache_read_tokens,
    cache_write_5m_tokens = told.cache_write_5m_tokens,
    cache_write_1h_tokens = told.cache_write_1h_tokens,
    output_is_final = told.output_is_final
from (from lent_counts qualify row_number() over (partition by own_key order by key) = 1) as told
where responses.key = told.own_key;

create or replace temp table affected as
select thread_key as key
from raw.responses
where key in (from repeated_responses union all select key from misplaced_responses union all select own_key from lent_counts)
union
select thread_key from raw.tool_uses semi join repeated_uses using (key)
union
select thread_key from raw.session_events semi join repeated_events using (key);

delete from raw.responses where key in (from repeated_responses);
delete from raw.tool_uses where key in (from repeated_uses);
delete from raw.tool_results where key in (from repeated_uses);
delete from raw.session_events where key in (from repeated_events);

update raw.responses
set
    path = coalesce(path, own_path),
    stands_alone = stands_alone or ts <= own_until,
    previous_key = if(ts <= own_until, null, previous_key)
from misplaced_responses
where responses.key = misplaced_responses.key;
