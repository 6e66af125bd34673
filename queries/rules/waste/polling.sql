-- title: Agents kept asking whether something had finished
-- severity: warn
-- needs: priced-calls
-- fix: Ask for long waits in the instruction file, where `retrolog tune` finds that this pays.
-- private: none
-- opens: purpose = 'waiting for something running', source = subject
-- resolved_when: is_set_now(earlier, earlier.subject, '^drop=wait') or has_fallen(earlier, (
-- resolved_when:     select sum(api_equivalent_usd) from window_contexts where source = earlier.subject and purpose = 'wait'
-- resolved_when: ), earlier.subject)
-- setting: polling_min_usd = 5 # The least that the calls which only waited must have cost.
-- setting: polling_min_pct = 3 # The least share of all money in the window.
--
-- A call that only waits for a running command or subagent still reads the whole context. The stake is what those
-- calls cost. Some of them are needed, so longer waits save less than that. It is a warning if they are in the
-- plan, a note if they would not pay, and left out if the instructions ask for them already.
-- False positives: output that the agent had to follow as it came.
with total as (select sum(api_equivalent_usd) as total_usd from window_ledger),
polls as materialized (from window_contexts where purpose = 'wait'),
by_source as (
    select
        source, sum(api_equivalent_usd) as usd, count(*) as calls, count(distinct session_id) as sessions, count(distinct person) as people, list(distinct project) as projects,
        arg_max(struct_pack(file, line), (api_equivalent_usd, call_id)) as worst
    from polls
    group by source
),
-- A call that waits for several things counts for one of them.
awaited as (
    select waits.model_call_id as call_id, min(started.task) as task
    from window_tool_calls as waits
    join window_tool_calls as started on started.call_id = waits.awaited_call_id
    where waits.is_wait
    group by waits.model_call_id
),
tasks as (
    select source, list(format('`{}` ({})', redactable('task', task), dollars(task_usd)) order by task_usd desc, task)[:3] as dearest
    from (select source, task, sum(api_equivalent_usd) as task_usd from polls join awaited using (call_id) group by all)
    where task is not null and task_usd is not null
    group by source
)
select
    getvariable('scope') as project,
    source as subject,
    if(is_planned, 'warn', 'info') as severity,
    concat(
        format(
            '{} in {} did nothing but wait for something running, which cost {}, {} of the total',
            counted(calls, 'call'), counted(sessions, client_name(source) || ' session'), dollars(usd), percent(usd, total_usd)
        ),
        '. Most of all for ' || in_words(dearest)
    ) as message,
    coalesce(fix, no_lever(source)) as fix,
    worst.file as file,
    worst.line as line,
    usd as at_stake_usd,
    saving_usd,
    saving_s,
    levers,
    calls,
    sessions,
    people,
    projects
from by_source
cross join total
left join tasks using (source)
left join answers('^drop=wait') using (source)
where is_set is not true and usd >= greatest(getvariable('polling_min_usd'), total_usd * getvariable('polling_min_pct') / 100)
order by usd desc, source
