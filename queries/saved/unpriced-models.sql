-- The models whose work has no dollar figure, and so is missing from every total.
-- empty: Every model in the window has a price.
select
    model,
    runtime,
    count(*) as uses,
    sum(input_tokens) as input_tokens,
    sum(output_tokens) as output_tokens,
    max(ts)::date as last_used
from window_usage
where is_unpriced
group by model, runtime
order by uses desc, model, runtime
