-- What the calls past a plan's limit cost, from the source $1 or from all. There is no row for less than a cent.
select sum(api_equivalent_usd) as usd
from window_calls_past_limit
where coalesce(source = $1, true)
having usd >= 0.01
