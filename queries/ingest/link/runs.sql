-- Finds the sessions that yakOS ran. Newer logs name the session. For older ones, it is the headless session of the
-- same runtime and project that opened nearest to the start.
create or replace temp table new_headless_runs as
with leads as (
    select session_id, source, project, started_at, headless
    from raw.threads
    left join raw.paths using (path)
    where child_id is null
),
runs as (
    select
        key, coalesce(partner_key, key) as id, agent, runtime, path, native_session_id, cost_usd is not null as is_billed,
        coalesce(epoch_us(started_at) / 1e6, epoch_us(ts) / 1e6 - duration_s) as began, epoch_us(ts) / 1e6 as ended
    from raw.yakos_events
    where type = 'dispatch_finished'
    union all
    select key, key, agent, runtime, path, null, false, epoch_us(ts) / 1e6, null
    from raw.open_starts
),
by_id as (
    select key, id, native_session_id as session_id, agent, is_billed
    from runs
    where native_session_id in (select session_id from leads union all select session_id from raw.hook_events)
),
-- Spelling out the minutes first makes this a hash join, where a range would be quadratic.
near_minutes as materialized (
    select *, epoch_us(started_at) / 1e6 as opened, floor(opened / 60)::bigint + slack as minute
    from leads, range(-1, 2) as slacks(slack)
    where headless and session_id not in (select session_id from by_id)
),
near_in_time as (
    select key, id, session_id, agent, is_billed, opened, began
    from near_minutes as leads
    join (from runs join raw.paths using (path) where native_session_id is null) as runs
        on runs.project = leads.project
        and split_part(runs.runtime, '-', 1) = leads.source
        and floor(began / 60)::bigint = minute
    where opened between began - 2 and least(began + 60, ended + 2)
),
-- Runs that start together cannot be told apart, so they take the sessions in order.
by_time as (
    select key, id, session_id, agent, is_billed
    from (
        select
            *,
            dense_rank() over (partition by session_id order by began, key) as run_rank,
            dense_rank() over (partition by key order by opened, session_id) as session_rank
        from near_in_time
    )
    qualify row_number() over (partition by session_id order by abs(run_rank - session_rank), abs(opened - began), key) = 1
)
select
    key as dispatch_key, 'yakos:' || hex(id) as dispatch_id, session_id, agent,
    session_id in (select session_id from leads) as has_transcript, is_billed
from (from by_id union all from by_time)
qualify row_number() over (partition by key order by session_id) = 1;

-- A session whose run has changed gets its owners anew.
insert into touched
select hash(session_id), true
from (
    (from raw.headless_runs except from new_headless_runs)
    union all
    (from new_headless_runs except from raw.headless_runs)
);

delete from raw.headless_runs
where dispatch_key in (select dispatch_key from (from raw.headless_runs except from new_headless_runs));
insert into raw.headless_runs
from new_headless_runs anti join raw.headless_runs using (dispatch_key);
