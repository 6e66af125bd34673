-- title: The same call fails again and again
-- severity: warn
-- needs: commands, tool-calls
-- only_if: exists (select 1 from window_tool_calls where outcome = 'failed' group by session_id, tool, input_hash having count(*) >= getvariable('min_loop_failures'))
-- fix: Mend what the call needs, or tell the agent in its instructions what to do when it fails.
-- private: none
-- resolved_when: false
-- setting: min_loop_failures = 3 # Failures of one call, with nothing changed between, that make a loop.
--
-- An agent that repeats a failing call with the same input burns tokens and gets nowhere. A success
-- of that call, or an edit to any file, starts the count again, so fixing a failing test is no loop.
-- False positives: deliberate polling for something that is not up yet.
with suspects as (
    select distinct session_id
    from window_tool_calls
    where outcome = 'failed'
    group by session_id, tool, input_hash
    having count(*) >= getvariable('min_loop_failures')
),
numbered as (
    select
        *,
        count(*) filter (outcome = 'ok' and kind = 'edit')
            over (partition by session_id order by ts, line rows unbounded preceding) as edits_before,
        count(*) filter (coalesce(outcome, 'ok') = 'ok')
            over (partition by session_id, tool, input_hash order by ts, line rows unbounded preceding) as successes_before
    from window_tool_calls
    semi join suspects using (session_id)
),
loops as (
    select project, agent, tool, count(*) as failures, arg_max(struct_pack(ts, file, line, command, error, session_id), (ts, line)) as latest
    from numbered
    where outcome = 'failed'
    group by project, session_id, dispatch_id, agent, tool, input_hash, edits_before, successes_before
    having count(*) >= getvariable('min_loop_failures')
)
select
    project,
    agent as subject,
    concat(
        format('{} repeated the same failing {} call {} times on {}', agent, tool, failures, short_day(latest.ts)),
        ': `' || redactable('command', latest.command, shown := clipped(latest.command, 120)) || '`',
        ' (`' || redactable('error', latest.error, shown := clipped(latest.error, 120)) || '`)'
    ) as message,
    latest.file as file,
    latest.line as line,
    tool as identity,
    tool,
    failures,
    latest.session_id as session_id,
    count(*) over (partition by project, agent, tool) as loops
from loops
qualify row_number() over (partition by project, agent, tool order by failures desc, latest.ts desc) = 1
order by failures desc, project, agent, tool
