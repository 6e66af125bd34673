-- Forgets the `staged_facts` that come from forgotten lines, though no `forget` has noted their keys: the release
-- that ran it did not store such facts, or gave them other keys.
insert into raw.forgotten
with earlier_releases as (
    select make_timestamptz(max(value)::bigint) as read_until from raw.meta where name = 'forgotten until'
),
noted as (
    select *, key in (from raw.forgotten) as is_noted, thread_key in (from raw.forgotten) as is_thread_noted from staged_facts
),
-- Where no span says how far a thread was forgotten, its calls are up to the last one that was noted, since the
-- session may have gone on.
facts as (
    select
        noted.*, read_until,
        coalesce(ts, '-infinity') as happened_at,
        max(ts) filter (is_call and is_noted) over (partition by thread_key) + interval 1 microsecond as noted_until,
        coalesce(until, case when is_thread_noted then if(is_call, noted_until, read_until) end, '-infinity') as forgotten_until
    from noted
    left join raw.forgotten_spans using (thread_key)
    cross join earlier_releases
),
calls as (
    select thread_key, path, ts, started_at, is_noted or ts < forgotten_until as is_forgotten from facts where is_call
    union all
    select thread_key, path, ts, started_at, false from raw.responses semi join facts using (thread_key)
),
-- A session may have passed through a forgotten project, so each of its folders is judged by itself.
places as (
    select
        thread_key, path,
        min(ts) filter (is_forgotten) as first_forgotten_at,
        -- The prompt of a call that is kept stays with it. A client may log a few lines between the two.
        min(coalesce(started_at, ts)) filter (not is_forgotten) - interval 1 second as kept_from
    from calls
    group by thread_key, path
)
select distinct key
from facts
left join places on places.thread_key = facts.thread_key and places.path is not distinct from facts.path
where not is_noted
    and if(
        is_call,
        happened_at < forgotten_until,
        happened_at < coalesce(kept_from, 'infinity')
        and (happened_at < forgotten_until or first_forgotten_at < coalesce(kept_from, 'infinity') and happened_at <= read_until)
    )
