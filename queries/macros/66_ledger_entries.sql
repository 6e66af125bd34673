-- Gives the money of some calls to causes and items. `steps` names a table with rows of raw.priced_steps. Each result
-- of a tool has rows of its own, which say at which step of which stretch it entered.
--
-- A tool's result holds its size times a step's scale in tokens, from the step at which it entered. So it costs each
-- payer its size times a sum over that payer's steps from there on, and is not paired with every one of them.
create or replace macro raw.ledger_entries(steps) as table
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
    select
        stretch, payer, step, size, file_path is not null as is_file,
        concat_ws(' ', tool, coalesce(raw.relative_path(file_path, project, path, branch), task)) as item
    from raw.carried_results
    join (select distinct stretch, payer from ahead) using (stretch)
    join raw.tool_uses on key = tool_key
    left join raw.paths using (path)
),
starts as (
    select
        session_id, dispatch_id, project, source, agent, branch, person, thread_id, start_tokens, stands_alone is true as stands_alone,
        count(*) as calls, sum(start_usd) as usd, start_usd is null as is_unpriced
    from query_table(steps)
    where start_tokens > 0
    group by all
),
of_calls as (
    select session_id, dispatch_id, project, source, agent, branch, cause, item, sum(tokens) as tokens, sum(api_equivalent_usd) as usd, person
    from raw.ledger_by_call(steps)
    where cause not in ('start', 'tool-result')
    group by session_id, dispatch_id, project, source, agent, branch, person, cause, item, api_equivalent_usd is null
)
select * rename (usd as api_equivalent_usd), false as is_file, null::ubigint as stretch, null::bigint as entry_step, null::double as size
from of_calls
union all
-- The items are those of a thread's first call. They say nothing of a larger start, which only a broken chain can have.
select
    session_id, dispatch_id, project, source, agent, branch, 'start',
    case when stands_alone then 'side-call' when kind is null then 'unitemised' else concat_ws(' ', kind, name) end,
    calls * starts.start_tokens * coalesce(tokens / items.start_tokens, 1), usd * coalesce(tokens / items.start_tokens, 1), person,
    kind is not distinct from 'instructions', null, null, null
from starts
left join raw.start_items as items
    on hex(thread_key) = thread_id and not stands_alone and items.start_tokens >= starts.start_tokens and tokens > 0
union all
select
    session_id, dispatch_id, project, source, agent, branch, 'tool-result', item,
    size * scales, size * (rates + if(results.step = ahead.step, entry_rate, 0)), person,
    is_file, results.stretch, results.step, size
from results
asof join ahead on results.stretch = ahead.stretch and results.payer = ahead.payer and results.step <= ahead.step
