-- title: Agent fails again and again
-- severity: err
-- needs: finished-dispatches
-- only_if: exists (from window_dispatch_counts where outcome = 'failed')
-- fix: Read the last error, then fix the agent's definition or its runtime before dispatching it again.
-- private: none
-- opens: agent = subject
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
    select hash(project, agent) as who, project, agent, ts, log_order, outcome = 'failed' as has_failed, exit_code, error, file, line, person
    from window_dispatches
    where outcome in ('ok', 'failed')
),
-- Only these few columns are sorted. The others are looked up for the failures that make a streak.
numbered as (
    select who, ts, log_order, row_number() over in_order as nth_run, lead(ts) over in_order as next_at
    from runs
    window in_order as (partition by who order by ts, log_order, has_failed)
    qualify has_failed
),
failures as materialized (
    select *, nth_run - row_number() over (partition by who order by nth_run) as successes_before
    from numbered
),
long_enough as (
    select who, successes_before, arg_max_null(next_at, nth_run) as recovered_at
    from failures
    group by who, successes_before
    having count(*) >= getvariable('min_failure_streak')
),
in_streaks as (
    select distinct who, ts, log_order, successes_before, recovered_at
    from failures
    join long_enough using (who, successes_before)
),
streaks as (
    select
        project,
        agent,
        recovered_at,
        count(*) as failures,
        count(distinct person) as people,
        min(ts) as first_at,
        list_sort(list_distinct(list(exit_code))) as exit_codes,
        arg_max(struct_pack(ts, file, line), (ts, log_order)) as latest,
        arg_max(error, (ts, log_order)) as last_error
    from runs
    join in_streaks using (who, ts, log_order)
    where has_failed
    group by project, agent, successes_before, recovered_at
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
        when regexp_matches(last_error, '(?i)API Error:? (429|5\d\d)')
            then 'The provider turned the last call down, so the agent''s definition is not at fault. Check the provider''s status and your limits.'
        when last_error is null then 'The log holds no error. Run the agent''s task once by hand to see it, before dispatching it again.'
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
