-- title: The same error recurs across sessions
-- severity: warn
-- needs: priced-calls, tool-calls
-- fix: Add a line to the instruction file that tells agents how to avoid it.
-- private: subject as error
-- resolved_when: (
-- resolved_when:     select count(*) filter (coalesce(task, tool) = (earlier.evidence ->> 'failing')) >= (earlier.evidence ->> 'tries')::bigint / 3
-- resolved_when:         and count(*) filter (error_signature = earlier.subject) = 0
-- resolved_when:     from window_tool_calls
-- resolved_when:     where coalesce(project = earlier.project or starts_with(project, earlier.project || '/'), earlier.project is null)
-- resolved_when: )
-- setting: error_min_usd = 5 # The least that the calls after one error must have cost.
-- setting: error_min_pct = 1 # The least share of all money in the window.
-- setting: error_min_sessions = 3 # Sessions that must have met the error.
--
-- Each new session meets the same obstacle and works its way round it again. The stake is the cost of the
-- calls that followed the error, up to the one that made the same tool or task succeed, and at most five. If it
-- never succeeded within them, only the call that read the error counts. A call counts for one error only.
-- It is a warning where the error names something that is missing, or where agents mostly got past it by typing the
-- command differently, with no edit between. Other errors, such as a failing test or a refused edit, are notes.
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
        coalesce(task, tool) as what, tool, kind, command, outcome, error_signature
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
detours as (
    select error_signature, count(*) as detours, mode(worked order by worked) as worked
    from (
        select failures.error_signature, arg_min(later.command, later.step) filter (later.kind = 'shell') as worked
        from failures
        join tools as later
            on later.thread_id = failures.thread_id and later.step between failures.step + 1 and failures.step + 5
            and (later.kind = 'edit' or later.what = failures.what and coalesce(later.outcome, 'ok') = 'ok' and later.error_signature is null)
        where failures.kind = 'shell'
        group by failures.error_signature, failures.file, failures.line, failures.command
        having arg_min(later.kind, later.step) = 'shell' and worked <> failures.command
    )
    group by error_signature
),
tries as (select what as usual, count(*) as tries from tools group by what),
paid as (
    select error_signature, sum(api_equivalent_usd) as usd, sum(duration_s) as seconds
    from followed
    join window_contexts using (thread_id, step)
    group by error_signature
),
met as (
    select
        error_signature, count(*) as times, count(distinct session_id) as sessions, count(distinct person) as people, list(distinct project) as projects, mode(what order by what) as usual,
        if(list_contains(list(distinct tool), usual), usual, redactable('task', usual)) as failing,
        if(count(distinct project) = 1, min(project), null) as only_project, arg_max(struct_pack(source, project, file, line), (ts, line)) as latest,
        mode(kind order by kind) as kind
    from failures
    group by error_signature
),
judged as (
    select
        *,
        case
            when kind is distinct from 'shell' then null
            when regexp_matches(error_signature, '(?i)command not found|: not found$')
                then format('Install the missing program where the agents run, or name the one to use in {}.', instructions)
            when regexp_matches(error_signature, '(?i)ECONNREFUSED|connection refused|cannot connect to')
                then format('Start the service that `{}` connects to before the agents work, or say how to start it in {}.', failing, instructions)
            when regexp_matches(error_signature, '(?i)no such file or directory')
                then format('Agents keep expecting the path that the error names. Say in {} where to look instead.', instructions)
            when detours * 2 >= times then format(
                'Agents got past it {} by typing the command differently, as in `{}`. Write the form that works in {}.',
                counted(detours, 'time'), redactable('command', worked, shown := clipped(replace(worked, '`', ''''), 120)), instructions
            )
        end as remedy
    from (select *, instructions_for(latest.source, latest.project) as instructions from met)
    join tries using (usual)
    left join detours using (error_signature)
)
select
    coalesce(getvariable('scope'), only_project) as project,
    error_signature as subject,
    if(remedy is null, 'info', 'warn') as severity,
    format(
        '`{}` failed with the same error {} times in {}, and the calls that followed cost {}: `{}`',
        failing, times, counted(sessions, 'session'), dollars(usd), redactable('error', error_signature, shown := replace(error_signature, '`', ''''))
    ) as message,
    case
        when remedy is not null then remedy
        when kind in ('read', 'edit', 'search', 'plan') then 'Nothing to change in the project: the error comes from one of the client''s own tools.'
        else 'The logs show no one way past this error, so there is no line to add to the instructions.'
    end as fix,
    latest.file as file,
    latest.line as line,
    usd as at_stake_usd,
    seconds as at_stake_s,
    usual as failing,
    tries,
    times,
    sessions,
    people,
    projects
from judged
join paid using (error_signature)
cross join total
where usd >= greatest(getvariable('error_min_usd'), total_usd * getvariable('error_min_pct') / 100)
order by usd desc, subject
