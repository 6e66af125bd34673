-- The models in the window's transcripts that the price list lacks.
select distinct coalesce(model, '(unnamed)') as model
from window_usage
where is_unpriced and not is_run
order by model
