-- A dispatched agent with a cost cap, or a logged violation of one.
select 'no dispatched agent declares max-cost-per-task, and no violation was logged'
where not exists (from window_agents where max_cost_usd is not null)
    and not exists (from window_violations)
