-- The logged names of models that have not been looked up in the price list.
select model from (select distinct model from raw.responses where model is not null) anti join raw.model_names using (model)
order by model
