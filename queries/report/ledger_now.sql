-- The window's ledger, by cause, branch and person.
select 'now' as period, cause_in_words(cause) as cause, coalesce(branch, '(no branch)') as branch, coalesce(person, '') as person, sum(api_equivalent_usd) as usd
from window_ledger
where api_equivalent_usd is not null
group by all
