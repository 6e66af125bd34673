-- title: Agent runs on another runtime than it declares
-- severity: warn
-- needs: finished-dispatches, declared-runtimes
-- fix: Make the agent's `runtime:` say where it really runs, or stop overriding it.
-- private: none
-- opens: agent = subject
-- resolved_when: (select sum(dispatches) >= getvariable('min_runs') or bool_or(lower(counts.runtime) <> agents.runtime) is not true
-- resolved_when:     from window_dispatch_counts as counts join window_agents as agents
-- resolved_when:         on agents.agent = counts.agent and agents.project is not distinct from counts.project
-- resolved_when:     where counts.agent = earlier.subject and counts.project is not distinct from earlier.project and outcome in ('ok', 'failed'))
-- setting: min_runs = 3 # Finished dispatches that an agent needs before its runtime or model is judged.
--
-- When another runtime runs an agent more often than the declared one, either the frontmatter is
-- stale or something overrides it. A tie is no finding. It is only info when every such runtime is
-- among the declared fallbacks.
-- False positives: agents that are meant to run on several runtimes, and logs from before yakOS
-- 0.62, whose Go dispatcher ignored `runtime:`.
with runs as (
    select project, agent, lower(runtime) as runtime, sum(dispatches) as runs, list(distinct person) as persons
    from window_dispatch_counts
    where outcome in ('ok', 'failed') and runtime is not null
    group by all
),
compared as (
    select
        runs.*,
        agents.runtime as declared,
        agents.file,
        list_contains(agents.runtime_fallback, runs.runtime) as is_fallback,
        sum(runs) over per_agent as all_runs,
        coalesce(sum(runs) filter (runs.runtime = agents.runtime) over per_agent, 0) as declared_runs
    from runs
    join window_agents as agents on agents.agent = runs.agent and agents.project is not distinct from runs.project
    where agents.runtime is not null
    window per_agent as (partition by runs.project, runs.agent)
),
drifted as (
    select
        project, agent, declared, file, all_runs, declared_runs,
        first(runtime order by runs desc, runtime) as usual,
        max(runs) as usual_runs,
        len(list_distinct(flatten(list(persons)))) as people,
        bool_and(is_fallback) as is_explained
    from compared
    where all_runs >= getvariable('min_runs') and runs > declared_runs
    group by all
)
select
    project,
    agent as subject,
    case when is_explained then 'info' else 'warn' end as severity,
    format(
        '{} declares {}, but ran on {} in {} of {}{}', agent, declared, usual, usual_runs, counted(all_runs, 'dispatch'),
        case when is_explained then ', which is a declared fallback' else '' end
    ) as message,
    case
        when is_explained then format('Find out why {} is so often unavailable, or make {} the agent''s runtime.', declared, usual)
        else format('Set `runtime: {}` in the agent''s file, or stop overriding it.', usual)
    end as fix,
    file,
    declared,
    usual,
    usual_runs,
    declared_runs,
    people,
    all_runs as runs
from drifted
order by usual_runs desc, project, agent
