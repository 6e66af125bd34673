-- The models in the window's transcripts that the price list lacks.
select distinct coalesce(model, '(unnamed)') as model
from window_usage
where lacks_rates(is_run, is_unpriced, input_tokens, output_tokens)
order by model
