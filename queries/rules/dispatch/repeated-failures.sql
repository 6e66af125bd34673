-- title: Agent fails again and again
-- severity: err
-- needs: finished-dispatches
-- fix: Read the last error, then fix the agent's definition or its runtime before dispatching it again.
-- private: none
-- urgency: 1
-- resolved_when: earlier.severity <> 'err' or exists (from window_dispatch_counts as counts
-- resolved_when:     where counts.agent = earlier.subject and counts.project is not distinct from earlier.project and outcome = 'ok')
-- setting: min_failure_streak = 3 # Failures in a row that make a finding.
--
-- Several failures in a row point to a broken agent or runtime rather than to a hard task. Runs are
-- taken by time and then by their order in the log. Only a success ends a streak; refused, killed
-- and unfinished runs do not count. Once the agent has succeeded again, it is only a warning.
-- False positives: an outage of the provider that has passed.
with runs as not materialized (
    -- Sorting by a hash of the two names is twice as fast as by the names.
    select hash(project, agent) as who, project, agent, ts, log_order, outcome, exit_code, error, file, line, person
    from window_dispatches
    where outcome in ('ok', 'failed')
),
successes as (
    select who, (ts, log_order) as place, ts as recovered_at
    from runs
    where outcome = 'ok'
),
-- The failures of one streak share the success that follows them.
streaks as (
    select
        failures.project,
        failures.agent,
        recovered_at,
        count(*) as failures,
        count(distinct person) as people,
        min(ts) as first_at,
        list_sort(list_distinct(list(exit_code))) as exit_codes,
        arg_max(struct_pack(ts, file, line), failures.place) as latest,
        arg_max(error, failures.place) as last_error
    from (select *, (ts, log_order) as place from runs where outcome = 'failed') as failures
    asof left join successes
        on successes.who = failures.who
        and failures.place < successes.place
    group by failures.project, failures.agent, successes.place, recovered_at
    having count(*) >= getvariable('min_failure_streak')
)
select
    project,
    agent as subject,
    case when recovered_at is null then 'err' else 'warn' end as severity,
    concat(
        format('{} failed {} times in a row ', coalesce(agent, 'An agent'), failures),
        case
            when first_at::date = latest.ts::date then 'on ' || short_day(first_at)
            else format('from {} to {}', short_day(first_at), short_day(latest.ts))
        end,
        ' (exit ' || nullif(array_to_string(exit_codes, ', '), '') || ')',
        case
            when recovered_at is null then ', and has not succeeded since'
            when recovered_at::date = latest.ts::date then ', and recovered that day'
            else ', and recovered on ' || short_day(recovered_at)
        end,
        '. Last error: `' || redactable('error', clipped(string_split(trim(last_error), chr(10))[-1], 160)) || '`'
    ) as message,
    case
        when exit_codes = [127] then 'Exit 127 means that a command was not found: check that the runtime''s CLI is on the dispatcher''s PATH.'
    end as fix,
    latest.file as file,
    latest.line as line,
    failures,
    people,
    exit_codes,
    last_error,
    recovered_at,
    count(*) over (partition by project, agent) as streaks
from streaks
qualify row_number() over (partition by project, agent order by recovered_at is null desc, failures desc, first_at desc) = 1
order by failures desc, project, agent
