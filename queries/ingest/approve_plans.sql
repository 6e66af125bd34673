-- To approve a plan and clear the context, Claude Code rejects the call that offered the plan, logs an
-- interruption, and at once sends the plan as a prompt, often in a new session.
create or replace temp table affected as
with prompts as (select path, ts from raw.session_events where starts_plan)
select uses.thread_key as key, results.key as result_key, null::ubigint as event_key
from raw.tool_uses as uses
join raw.tool_results as results using (key)
semi join prompts
    on prompts.path = uses.path and prompts.ts between results.ts - interval 5 second and results.ts + interval 30 second
where uses.kind = 'plan' and outcome = 'refused'
union all
select thread_key, null, key
from raw.session_events as events
semi join prompts on prompts.path = events.path and abs(epoch(prompts.ts - events.ts)) <= 2
where kind = 'interruption';

update raw.tool_results set outcome = 'ok' where key in (select result_key from affected);
delete from raw.session_events where key in (select event_key from affected);
