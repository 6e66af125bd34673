-- What the window's dollars lack.
select unnest(shortfall(is_run, is_unpriced, is_lower_bound, api_equivalent_usd, output_usd, est_unlogged_usd, output_tokens, est_output_tokens))
from window_usage
