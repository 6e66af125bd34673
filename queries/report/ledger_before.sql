-- The ledger of the period before, by cause, branch and person.
select 'before' as period, cause_in_words(cause) as cause, coalesce(branch, '(no branch)') as branch, coalesce(person, '') as person, sum(api_equivalent_usd) as usd
from ledger_by_call
where in_scope(project) and in_source(source) and ts >= getvariable('since') - period_length() and ts < reached() - period_length() and api_equivalent_usd is not null
group by all
