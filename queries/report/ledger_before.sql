-- The ledger of the period before, by cause, branch and person. The ledger must have been widened.
select 'before' as period, cause_in_words(cause) as cause, coalesce(branch, '(no branch)') as branch, coalesce(person, '') as person, sum(api_equivalent_usd) as usd
from window_ledger_parts
where part = 0 and api_equivalent_usd is not null
group by all
