-- title: Dispatched by a name that does not exist
-- severity: warn
-- needs: session-dispatches
-- only_if: exists (from window_dispatch_counts where outcome = 'failed' and is_subagent)
-- fix: Define the agent for this client, or correct its name in the lead's instructions.
-- private: none
-- opens: agent = subject
-- resolved_when: false
--
-- The runtime answered that it has no agent of that name. The lead then usually falls back on a
-- general agent, or does the work itself, and nobody notices. It is only a note if it happened once or
-- twice, and each time another dispatch followed within a minute.
-- False positives: an agent that was added after the session had started.
with tries as (
    select *, lead(started_at) over (partition by session_id order by started_at, log_order) <= ts + interval 1 minute as is_corrected
    from window_dispatches
    where is_subagent
),
defined as (select project as defined_in, agent as defined_agent, file as definition from window_agents where origin in ('project', 'user'))
select
    project,
    agent as subject,
    if(count(*) <= 2 and count(*) filter (is_corrected) = count(*), 'info', 'warn') as severity,
    format('{} has no agent named {}, yet it was dispatched {}, last on {}', client_name(min(source)), agent, case when count(*) = 1 then 'once' else count(*) || ' times' end, short_day(max(ts))) as message,
    case
        when advice(min(source), 'agents_folder') is null then null
        when min(definition) is not null
            then format('`{}` defines it now. If it is still not found in a new session, check the `name` in that file.', redactable('file', min(definition), shown := parse_filename(min(definition))))
        else format('Define the agent in {}, or correct its name in the lead''s instructions.', advice(min(source), 'agents_folder'))
    end as fix,
    arg_max(file, ts) as file,
    arg_max(line, ts) as line,
    count(*) as dispatches,
    count(distinct person) as people
from tries
left join defined on defined_agent = agent and defined_in is not distinct from project
where outcome = 'failed'
    and regexp_matches(error, '^(Agent type .* not found|unknown agent_type)')
group by project, agent
order by dispatches desc, project, agent
