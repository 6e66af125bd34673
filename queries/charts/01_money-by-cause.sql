-- title: Where the money went
-- kind: flame
-- section: first screen
-- units: US dollars at API rates
-- about: Every dollar of the transcripts, by what caused it, and then by tool, file or reason.
-- reads: logs
-- private: items
-- empty: No priced model calls in this window
select
    cause_in_words(cause) as cause,
    case item
        when 'idle' then 'after a break'
        when 'unknown' then 'reason unknown'
        when 'model-switch' then 'change of model'
        else regexp_replace(item, ' (.*[/\\])?', ': ')
    end as item,
    sum(api_equivalent_usd) as usd
from window_ledger
where api_equivalent_usd > 0
group by all
order by usd desc, cause, item
