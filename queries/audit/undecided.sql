-- Of the earlier findings in $1 that this run did not find again, those that the window holds too
-- little to clear: a streak that no success has ended, and a drift with too few runs to judge.
with gone as (
    select unnest(from_json($1, '[{"rule": "varchar", "severity": "varchar", "project": "varchar", "subject": "varchar"}]'), recursive := true)
),
runs as (
    select
        gone.*,
        coalesce(sum(dispatches) filter (outcome = 'ok'), 0) as successes,
        coalesce(sum(dispatches) filter (outcome in ('ok', 'failed')), 0) as finished,
        coalesce(bool_or(counts.runtime <> agents.runtime) filter (outcome in ('ok', 'failed')), false) as has_other_runtime,
        coalesce(bool_or(model_family(counts.model) <> model_family(agents.model)) filter (outcome in ('ok', 'failed')), false) as has_other_model
    from gone
    left join window_dispatch_counts as counts on counts.agent = subject and counts.project is not distinct from gone.project
    left join window_agents as agents on agents.agent = subject and agents.project is not distinct from gone.project
    group by all
)
select rule, project, subject
from runs
where case rule
    when 'dispatch/repeated-failures' then severity = 'err' and successes = 0
    when 'dispatch/wrong-runtime' then has_other_runtime and finished < getvariable('min_runs')
    when 'dispatch/wrong-model' then has_other_model and finished < getvariable('min_runs')
end
