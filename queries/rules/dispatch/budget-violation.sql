-- title: Dispatch cost more than its cap
-- severity: err
-- needs: budgets
-- fix: Give the agent smaller tasks or a cheaper model, or raise its `max-cost-per-task`.
-- private: none
-- opens: agent = subject
-- resolved_when: exists (from window_dispatch_counts as counts
-- resolved_when:     where counts.agent = earlier.subject and counts.project is not distinct from earlier.project and outcome = 'ok')
-- urgency: 3
--
-- Only yakOS's bash dispatcher logs a violation, so each dispatch's cost is also held against the
-- cap in its agent's file. A dispatch that shows both counts once. It is only info when no money
-- was spent, and the API equivalent alone is over.
-- False positives: a cap that was lowered after the dispatches ran.
with lowest_cap as (select min(max_cost_usd) from window_agents),
-- DuckDB applies a bound on a plain column while it scans, so each of the two amounts is asked for by itself.
expensive as (
    select dispatch_id, project, agent, person, ts, file, line, cost_usd as usd, true as is_spend
    from window_dispatches
    where cost_usd > (from lowest_cap)
    union all
    select dispatch_id, project, agent, person, ts, file, line, api_equivalent_usd, false
    from window_dispatches
    where cost_usd is null and api_equivalent_usd > (from lowest_cap)
),
over_cap as (
    select dispatch_id, expensive.project, expensive.agent, person, ts, expensive.file, line, max_cost_usd, usd, is_spend
    from expensive
    join window_agents as agents on agents.agent = expensive.agent and agents.project is not distinct from expensive.project
    where usd > max_cost_usd
),
logged as (
    select dispatch_id, project, agent, person, ts, file, line, max_cost_usd, cost_usd as usd, true as is_spend
    from window_violations
),
violations as (
    from logged
    union all
    from over_cap anti join logged using (dispatch_id)
),
by_agent as (
    select
        project,
        agent,
        bool_or(is_spend) as is_spend,
        count(*) filter (is_spend) as spent,
        count(*) as dispatches,
        count(distinct person) as people,
        first(struct_pack(ts, file, line, usd, max_cost_usd) order by is_spend desc, usd desc nulls last, ts) as worst
    from violations
    group by project, agent
)
select
    project,
    agent as subject,
    case when is_spend then 'err' else 'info' end as severity,
    format(
        '{} went over its cap of {} in {}; the most expensive {} {} on {}',
        coalesce(agent, 'An agent'),
        coalesce(dollars(worst.max_cost_usd), 'unknown size'),
        counted(case when is_spend then spent else dispatches end, 'dispatch'),
        case when is_spend then 'cost' else 'was not billed, but at API rates would have cost' end,
        coalesce(dollars(worst.usd), 'an unknown amount'),
        short_day(worst.ts)
    ) as message,
    worst.file as file,
    worst.line as line,
    case when is_spend then spent else dispatches end as dispatches,
    people,
    worst.usd as worst_usd,
    worst.max_cost_usd as max_cost_usd
from by_agent
order by worst_usd desc nulls last, project, agent
