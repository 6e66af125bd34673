-- The same rows as ledger_before.sql, in a pass of their own, which suits a store that is not small.
-- The other names are blanked, so that they are not carried through the sorts.
with steps as materialized (
    select * replace (null::varchar as session_id, null::varchar as dispatch_id, null::varchar as project, null::varchar as source, null::varchar as agent)
    from raw.context_steps(getvariable('since') - period_length(), reached() - period_length(), getvariable('scope'))
)
select 'before' as period, cause_in_words(cause) as cause, coalesce(branch, '(no branch)') as branch, coalesce(person, '') as person, sum(api_equivalent_usd) as usd
from raw.money_ledger('steps', getvariable('since') - period_length(), reached() - period_length(), getvariable('scope'), names_items := false)
where api_equivalent_usd is not null
group by all
