-- A dispatched agent that declares a model family.
select 'no dispatched agent declares a model'
where not exists (from window_agents where model_family(model) is not null)
