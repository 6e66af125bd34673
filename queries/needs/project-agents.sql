-- An agent that a project in scope defines.
select 'no project in scope defines agents in .claude/agents'
where not exists (from agents where origin = 'project' and not is_lead and in_scope(project))
