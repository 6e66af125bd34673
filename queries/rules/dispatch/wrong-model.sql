-- title: Agent runs on another model family than it declares
-- severity: warn
-- needs: finished-dispatches, declared-models
-- fix: Make the agent's `model:` say what it really runs on, or stop overriding it.
-- private: none
-- opens: agent = subject
-- resolved_when: (select sum(dispatches) >= getvariable('min_runs') or bool_or(model_family(counts.model) <> model_family(agents.model)) is not true
-- resolved_when:     from window_dispatch_counts as counts join window_agents as agents
-- resolved_when:         on agents.agent = counts.agent and agents.project is not distinct from counts.project
-- resolved_when:     where counts.agent = earlier.subject and counts.project is not distinct from earlier.project and outcome in ('ok', 'failed'))
--
-- An agent that is declared on a cheap model and mostly runs on an expensive one costs more than anyone
-- planned, and the other way round does worse. The families are haiku, sonnet, opus and fable, with
-- yakOS's aliases. A run counts only if its client goes by an agent's `model:`, as Claude Code does,
-- since yakOS logs a Claude tier for other runtimes too.
-- False positives: a deliberate model policy or evaluation run.
with runs as (
    select project, agent, model_family(model) as family, sum(dispatches) as runs, list(distinct person) as persons, min(overrides) as overrides
    from (select *, advice(client_of(runtime), 'model_overrides') as overrides from window_dispatch_counts)
    where outcome in ('ok', 'failed') and overrides is not null and family is not null
    group by project, agent, family
),
compared as (
    select
        runs.project, runs.agent, file, origin,
        model_family(agents.model) as declared,
        first(family order by runs desc, family) filter (family <> model_family(agents.model)) as usual,
        sum(runs) filter (family <> model_family(agents.model)) as other_runs,
        len(list_distinct(flatten(list(persons) filter (family <> model_family(agents.model))))) as people,
        sum(runs) as all_runs,
        min(overrides) as overrides
    from runs
    join window_agents as agents on agents.agent = runs.agent and agents.project is not distinct from runs.project
    group by all
)
select
    project,
    agent as subject,
    format('{} declares {}, but {} of {} ran on another family, mostly {}', agent, declared, other_runs, counted(all_runs, 'dispatch'), usual) as message,
    if(
        origin = 'plugin',
        format('A plugin defines this agent, so its file is not yours to edit. If {} is not what you want, remove the override: {}.', usual, overrides),
        format('Set `model: {}` in the agent''s file, or remove the override: {}.', usual, overrides)
    ) as fix,
    file,
    declared,
    usual,
    other_runs,
    people,
    all_runs as runs
from compared
where all_runs >= getvariable('min_runs') and other_runs * 2 > all_runs
order by other_runs desc, project, agent
