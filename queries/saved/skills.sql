-- The skills that were used, and what the calls that served them cost.
-- empty: No transcript shows a skill in use in the window.
-- sums: dollars
with started as (select skill, count(*) as starts from window_tool_calls where kind = 'skill' group by skill),
served as (
    select skill, count(distinct session_id) as sessions, count(*) as model_calls, round(sum(api_equivalent_usd), 2) as api_equivalent_usd
    from window_model_calls
    group by skill
)
select skill, coalesce(starts, 0) as started_by_agents, sessions, model_calls, api_equivalent_usd
from started
full join served using (skill)
where skill is not null
order by api_equivalent_usd desc nulls last, skill
