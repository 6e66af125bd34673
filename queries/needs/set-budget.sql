-- A budget in the config.
select 'the config sets no [budget]'
where getvariable('budget_week_usd') = 0 and getvariable('budget_month_usd') = 0
