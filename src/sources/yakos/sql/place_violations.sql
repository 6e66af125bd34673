-- Gives each budget violation since $1 the dispatch and the project of its finish, which is written
-- in the same second or so. The two costs need not agree, so the cost only breaks ties. A violation
-- whose finish was lost belongs to the latest open start of its agent.
create or replace temp table placed as
with violations as (
    select key, ts, agent, runtime, cost_usd, log_order
    from (from raw.yakos_events union all from new_violations)
    where type = 'budget_violation' and ts >= $1::timestamptz
),
-- Spelling out the seconds first makes this a hash join, where a range would be quadratic.
near_seconds as materialized (
    select *, epoch_us(ts) // 1000000 + slack as second
    from violations, range(-5, 6) as slacks(slack)
),
candidates as (
    select
        violations.key, violations.log_order, finishes.path,
        coalesce(finishes.partner_key, finishes.key) as dispatch_key,
        row_number() over (
            partition by violations.key
            order by
                finishes.runtime is distinct from violations.runtime,
                finishes.cost_usd is distinct from violations.cost_usd,
                abs(slack),
                abs(finishes.log_order - violations.log_order - 0.25)
        ) as choice
    from near_seconds as violations
    join raw.yakos_events as finishes
        on finishes.agent = violations.agent
        and epoch_us(finishes.ts) // 1000000 = violations.second
    where finishes.type = 'dispatch_finished'
        and finishes.ts >= $1::timestamptz - interval 5 second
),
-- Violations of parallel runs may prefer one finish, and then take theirs in turn.
turns as (
    select key, row_number() over (partition by dispatch_key order by log_order) as turn
    from candidates
    where choice = 1
),
by_finish as (
    select key, dispatch_key, path
    from candidates
    join turns using (key)
    qualify choice = least(turn, max(choice) over (partition by key))
),
by_start as (
    select violations.key, starts.key as dispatch_key, starts.path
    from (from violations anti join by_finish using (key)) as violations
    asof join raw.open_starts as starts on starts.agent = violations.agent and violations.ts >= starts.ts
    where starts.ts > violations.ts - interval 24 hour
)
from by_finish union all from by_start
