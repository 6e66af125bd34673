-- To approve a plan and clear the context, Claude Code rejects the call that offered the plan, logs an
-- interruption, and at once sends the plan as a prompt, often in a new session.
create or replace temp table approved_plans as
select results.key
from raw.tool_uses as uses
join raw.tool_results as results using (key)
semi join (from raw.session_events where starts_plan) as prompts
    on prompts.path = uses.path and prompts.ts between results.ts - interval 5 second and results.ts + interval 30 second
where uses.kind = 'plan';

update raw.tool_results set outcome = 'ok' where outcome = 'refused' and key in (select key from approved_plans);

delete from raw.session_events as events
where kind = 'interruption'
    and exists (
        from raw.session_events as prompts
        where prompts.starts_plan and prompts.path = events.path and abs(epoch(prompts.ts - events.ts)) <= 2
    );
