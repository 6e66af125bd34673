-- title: The same error recurs across sessions
-- severity: warn
-- needs: priced-calls, tool-calls
-- fix: Add a line to the instruction file that tells agents how to avoid it.
-- private: subject as error
-- resolved_when: false
-- setting: error_min_usd = 5 # The least that the calls after one error must have cost.
-- setting: error_min_pct = 1 # The least share of all money in the window.
-- setting: error_min_sessions = 3 # Sessions that must have met the error.
--
-- Each new session meets the same obstacle and works its way round it again. The stake is the cost of the
-- calls that followed the error, up to the one that made the same tool or task succeed, and at most five. If it
-- never succeeded within them, only the call that read the error counts. A call counts for one error only.
-- False positives: an error text that is too general to have one cause.
with total as (select sum(api_equivalent_usd) as total_usd from window_ledger),
recurring as (
    select error_signature
    from window_tool_calls
    where error_signature is not null
    group by error_signature
    having count(distinct session_id) >= getvariable('error_min_sessions')
),
tools as materialized (
    select
        tools.project, tools.session_id, tools.person, tools.source, tools.ts, tools.file, tools.line, thread_id, step,
        coalesce(task, tool) as what, tool, outcome, error_signature
    from window_tool_calls as tools
    left join window_contexts as calls on calls.call_id = tools.model_call_id
    where exists (from recurring)
),
failures as materialized (from tools semi join recurring using (error_signature)),
mended as (
    select error_signature, thread_id, failures.step, coalesce(min(ahead) filter (is_good), 1) as calls
    from failures
    cross join range(1, 6) as next_calls(ahead)
    left join (select thread_id as good_thread, step as good_step, what as good, true as is_good from tools where outcome = 'ok' and error_signature is null)
        on good_thread = thread_id and good_step = failures.step + ahead and good = what
    group by all
),
followed as (
    select thread_id, step + ahead as step, arg_max(error_signature, (step, error_signature)) as error_signature
    from mended, range(1, 6) as next_calls(ahead)
    where ahead <= calls
    group by thread_id, mended.step + ahead
),
paid as (
    select error_signature, sum(api_equivalent_usd) as usd, sum(duration_s) as seconds
    from followed
    join window_contexts using (thread_id, step)
    group by error_signature
),
met as (
    select
        error_signature, count(*) as times, count(distinct session_id) as sessions, count(distinct person) as people, mode(what order by what) as usual,
        if(list_contains(list(distinct tool), usual), usual, redactable('task', usual)) as failing,
        if(count(distinct project) = 1, min(project), null) as only_project, arg_max(struct_pack(source, file, line), (ts, line)) as latest
    from failures
    group by error_signature
)
select
    coalesce(getvariable('scope'), only_project) as project,
    error_signature as subject,
    format(
        '`{}` failed with the same error {} times in {}, and the calls that followed cost {}: `{}`',
        failing, times, counted(sessions, 'session'), dollars(usd), redactable('error', error_signature, shown := replace(error_signature, '`', ''''))
    ) as message,
    format(
        'Remove the cause, or add a line to {} such as: "`{}` fails with this error when …; do … instead."',
        coalesce(advice(latest.source, 'instruction_file'), 'AGENTS.md'), failing
    ) as fix,
    latest.file as file,
    latest.line as line,
    usd as at_stake_usd,
    seconds as at_stake_s,
    times,
    sessions,
    people
from met
join paid using (error_signature)
cross join total
where usd >= greatest(getvariable('error_min_usd'), total_usd * getvariable('error_min_pct') / 100)
order by usd desc, subject
