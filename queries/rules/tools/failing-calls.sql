-- title: Calls to a tool often fail
-- severity: warn
-- needs: mcp_calls
-- only_if: exists (from window_mcp_calls where outcome = 'failed')
-- fix: Read the errors in `tool_calls`; check the service behind the server, and the credential that it uses there.
-- private: none
-- setting: failing_calls_min = 3 # how many calls to one MCP server must have failed
-- setting: failing_calls_pct = 25 # and what share of its finished calls that must be, in percent
--
-- A handshake shows that a server runs, not that the service behind it does. Real calls show that.
-- Calls that a person refused or a hook blocked count neither way. A server that this run found
-- unreachable is left to tools/unreachable.
-- False positives: tools that report "not found" as an error; agents that pass bad arguments.
with servers as (
    select
        project, key,
        min(server) as server,
        count(*) as calls,
        count(*) filter (outcome = 'failed') as failures,
        count(distinct person) filter (outcome = 'failed') as people,
        list(distinct person) filter (outcome = 'failed') as persons,
        max(ts) filter (outcome = 'failed') as last_failed_at,
        arg_max(file || ':' || line, ts) filter (outcome = 'failed') as last_failure,
        mode(error order by error) filter (outcome = 'failed') as error
    from window_mcp_calls
    where project in (from inspected_projects)
        and outcome in ('ok', 'failed')
    group by project, key
),
probed as (
    select
        project, key,
        min(tool) as tool,
        first(file order by file, line) as file,
        first(line order by file, line) as line,
        bool_or(protocol is not null) as shakes_hands,
        bool_and(status = 'unreachable') as is_down
    from inspected.tool_health
    group by project, key
)
select
    project,
    coalesce(tool, server) as subject,
    format(
        '{} failed {} of {} ({:.0f}%), the last on {}{}',
        subject, failures, counted(calls, 'call'), 100 * failures / calls, short_day(last_failed_at),
        case when shakes_hands then ', though its handshake works' else '' end
    ) as message,
    file,
    line,
    failures,
    calls,
    people,
    persons,
    error,
    last_failure
from servers
left join probed using (project, key)
where failures >= getvariable('failing_calls_min')
    and 100 * failures >= getvariable('failing_calls_pct') * calls
    and is_down is not true
order by project, failures desc, subject
