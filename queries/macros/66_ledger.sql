-- Sums the money of some calls by session, cause and item. `steps` names a table with rows of raw.priced_steps.
--
-- A tool's result holds its size times a step's scale in tokens, from the step at which it entered. So it costs each
-- payer its size times a sum over that payer's steps from there on, and is not paired with every one of them.
create or replace macro raw.ledger(steps) as table
with ahead as (
    select
        stretch, step, session_id, dispatch_id, project, source, agent, branch, person,
        hash(session_id, dispatch_id, project, source, agent, branch, person, input_usd is null) as payer,
        sum(scale) over from_here as scales,
        sum(scale * kept_rate) over from_here as rates,
        scale * (entered_rate - kept_rate) as entry_rate
    from query_table(steps)
    where stretch is not null
    window from_here as (partition by stretch, payer order by step desc rows unbounded preceding)
),
results as (
    select stretch, payer, step, size, concat_ws(' ', tool, coalesce(raw.relative_path(file_path, project, path, branch), task)) as item
    from raw.carried_results
    join (select distinct stretch, payer from ahead) using (stretch)
    join raw.tool_uses on key = tool_key
    left join raw.paths using (path)
),
parts as (
    select * exclude (ts, call_id, turn) from raw.ledger_by_call(steps) where cause <> 'tool-result'
    union all
    select
        session_id, dispatch_id, project, source, agent, branch, 'tool-result', item,
        size * scales, size * (rates + if(results.step = ahead.step, entry_rate, 0)), person
    from results
    asof join ahead on results.stretch = ahead.stretch and results.payer = ahead.payer and results.step <= ahead.step
)
select session_id, dispatch_id, project, source, agent, branch, cause, item, sum(tokens) as tokens, sum(api_equivalent_usd) as api_equivalent_usd, person
from parts
group by session_id, dispatch_id, project, source, agent, branch, person, cause, item, api_equivalent_usd is null
