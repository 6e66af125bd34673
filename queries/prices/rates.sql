-- Today's cards of the models whose name holds $1.
select *, case when as_of is not null then greatest(getvariable('now')::date - as_of, 0) end as age_days
from prices
where contains(model, lower($1))
order by model, speed <> 'standard', speed, above_prompt_tokens
