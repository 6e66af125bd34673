-- What a reader of a chart of money must know, a sentence a row.
with totals as (
    select
        count(api_equivalent_usd) > 0 as has_equivalent,
        bool_or(is_lower_bound) as is_lower_bound,
        count(*) filter (is_unpriced and is_run) as unpriced_runs,
        count(*) filter (is_run) as runs,
        count(*) filter (is_unpriced and not is_run) as unpriced_responses,
        count(*) filter (not is_run) as responses
    from window_usage
)
select unnest(list_filter([
    case when has_equivalent then
        'API equivalent is ' || if(is_lower_bound, 'a lower bound of ', '') || 'the price at API rates, not money spent.'
    end,
    case when unpriced_runs > 0 then
        format('{:,} of {} priced.', runs - unpriced_runs, counted(runs, 'run'))
    end,
    case when unpriced_responses > 0 then
        format('{:,} of {} priced.', responses - unpriced_responses, counted(responses, 'response'))
    end
], lambda note: note is not null)) as note
from totals
