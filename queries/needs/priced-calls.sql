-- Model calls in the window, of which at least half have a price. With fewer, a rule still tells what it finds in
-- those, but its silence proves nothing.
select
    case
        when count(*) = 0 then 'no transcripts cover the window'
        when count(input_usd) = 0 then 'no model call in the window has a price'
        else format('only {:,} of {} in the window could be priced', count(input_usd), counted(count(*), 'model call'))
    end as reason,
    count(*) > 0 as is_partial
from window_steps
where is_total is not true
having count(input_usd) < greatest(count(*) / 2, 1)
