-- title: Where the money went
-- kind: flame
-- section: first screen
-- units: US dollars at API rates
-- about: Every dollar of the transcripts, by what caused it, and then by tool, file, part or reason.
-- opens: cause, item
-- reads: logs
-- empty: No priced model calls in this window
select cause_name as cause, item_name as item, sum(api_equivalent_usd) as usd
from window_items
where api_equivalent_usd > 0
group by all
order by usd desc, cause, item
