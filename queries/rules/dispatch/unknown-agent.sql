-- title: Dispatched by a name that does not exist
-- severity: warn
-- needs: session-dispatches
-- only_if: exists (from window_dispatch_counts where outcome = 'failed' and is_subagent)
-- fix: Define the agent in .claude/agents, or correct its name in the lead's instructions.
-- private: none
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
)
select
    project,
    agent as subject,
    if(count(*) <= 2 and count(*) filter (is_corrected) = count(*), 'info', 'warn') as severity,
    format('{} has no agent named {}, yet it was dispatched {}, last on {}', client_name(min(source)), agent, case when count(*) = 1 then 'once' else count(*) || ' times' end, short_day(max(ts))) as message,
    arg_max(file, ts) as file,
    arg_max(line, ts) as line,
    count(*) as dispatches,
    count(distinct person) as people
from tries
where outcome = 'failed'
    and regexp_matches(error, '^(Agent type .* not found|unknown agent_type)')
group by project, agent
order by dispatches desc, project, agent
