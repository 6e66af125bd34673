-- An agent that a project in scope defines.
select 'no project in scope defines agents in .claude/agents'
where not exists (from agents where origin = 'project' and not is_lead and in_scope(project));

select 'nothing that offers the agents of .claude/agents dispatched in the window'
where not exists (from window_dispatch_counts where is_subagent is not true or advice(source, 'agents_folder') is not null)
