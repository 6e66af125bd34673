-- title: A budget was passed, or will be
-- severity: warn
-- needs: set-budget
-- fix: See which causes and branches grew with `retrolog report`, and what `retrolog tune` would cut.
-- private: none
-- opens: list = 'day'
-- resolved_when: earlier.at_stake_usd is null and earlier.subject in (strftime(getvariable('since'), '%G-W%V'), strftime(getvariable('since'), '%Y-%m'))
-- setting: budget_week_usd = 0 # Set by `week_usd` under [budget]; 0 for none.
-- setting: budget_month_usd = 0 # Set by `month_usd` under [budget]; 0 for none.
-- setting: budget_min_usd = 5 # The least that a week or month must have cost.
--
-- Each calendar week and month that the window touches is held against its budget, up to the window's end.
-- Spend and the API equivalent are held against it separately, since they are never added. A period that is
-- still running is judged by its pace once a fifth of it has gone. The stake is what was used above the budget.
-- A budget that was passed stays passed, so only a pace can be resolved.
-- False positives: a pace that one unusual day has set.
with budgets as (
    select unit, budget_usd, starts, starts + ('1 ' || unit)::interval as ends
    from (
        select *, unnest(range(date_trunc(unit, greatest(getvariable('since'), last_at - interval 1 year)), last_at, ('1 ' || unit)::interval)) as starts
        from (values ('week', getvariable('budget_week_usd')), ('month', getvariable('budget_month_usd'))) as given(unit, budget_usd),
            (select least(getvariable('until'), getvariable('now')) as last_at)
        where budget_usd > 0
    )
),
used as (
    select
        unit, budget_usd, starts, ends, count(distinct person) as people, list(distinct project) as projects,
        unnest(['Spend', 'The API equivalent']) as measure, unnest([sum(cost_usd), sum(api_equivalent_usd)]) as usd
    from budgets
    join usage_in_scope on ts >= starts and ts < least(ends, getvariable('until'))
    group by unit, budget_usd, starts, ends
),
paced as (
    select
        *,
        (epoch(least(ends, getvariable('until'), getvariable('now'))) - epoch(starts)) / (epoch(ends) - epoch(starts)) as gone,
        if(unit = 'week', strftime(starts, '%G-W%V'), strftime(starts, '%Y-%m')) as period
    from used
    where usd >= getvariable('budget_min_usd')
)
select
    getvariable('scope') as project,
    period as subject,
    measure as identity,
    if(
        usd > budget_usd,
        format('{} came to {} in {}, which is {} over the budget of {} a {}', measure, dollars(usd), period, dollars(usd - budget_usd), dollars(budget_usd), unit),
        format('{} is {} so far in {}. At this pace it will reach {}, against a budget of {} a {}', measure, dollars(usd), period, dollars(usd / gone), dollars(budget_usd), unit)
    ) as message,
    if(usd > budget_usd, usd - budget_usd, null) as at_stake_usd,
    round(usd, 2) as used_usd,
    budget_usd,
    people,
    projects
from paced
where usd > budget_usd or gone >= 0.2 and ends > getvariable('now') and usd / gone > budget_usd
order by starts desc, unit, measure
