-- A dispatched agent that declares a runtime.
select 'no dispatched agent declares a runtime'
where not exists (from window_agents where runtime is not null)
