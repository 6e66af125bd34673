-- title: Instructions send agents to something that is not there
-- severity: warn
-- needs: anchors, tool-calls
-- fix: Correct the line, so that the next session does not try it again.
-- private: subject as reference
-- setting: misleading_failures_min = 2 # how many calls must have failed on a path or command that git cannot prove gone
--
-- An instruction file names a path or a command, and agents' calls failed because there is no such
-- thing. The logs are the proof, so this also finds what never existed, such as a misspelt name. For
-- what a commit removed, one failure after that commit is enough. At stake is what the model calls
-- that read the failures cost. A failure counts only against a file that its session's client loads.
-- False positives: a program that one machine lacks, and a file that agents look for on purpose.
with files as (from instruction_files where project in (from inspected_projects)),

-- Anchors are listed under the target of a link, which has the size and the lines of the file that the client loads.
readers as (
    select files.project, files.file, list(distinct same.client) as clients
    from files
    join files as same using (project, bytes, lines)
    group by all
),

anchors as (
    select
        *,
        kind = 'command' as is_command,
        -- A bare name that nothing ties to this project must not match its namesake in some other folder.
        if(contains(target, '/') or verdict = 'stale' or successor is not null, '[\s''"`:/]', '[\s''"`:]')
            || regexp_escape(target) || '($|[\s''"`:/,]|\.(\s|$))' as path_pattern
    from instruction_anchors
    left join readers using (project, file)
    where project in (from inspected_projects)
        and target is not null
        and verdict <> 'live'
),

failures as (
    select
        project, ts, source, session_id, person, call_id, model_call_id, coalesce(command, task) as command, file, line,
        concat_ws(' ', '', error, error_signature) as said,
        concat_ws(' ', '', relative_path, file_path, replace(said, path || '/', ' '), said) as named
    from window_tool_calls
    where project in (from inspected_projects)
        and outcome = 'failed'
),

on_paths as (
    select anchors.target, anchors.file as named_in, clients, failures.*
    from failures
    join anchors
        on anchors.project = failures.project
        and contains(named, target)
    where not is_command
        and regexp_matches(said, '(?i)does not exist|no such file|(file|directory) not found|cannot find (module|the)')
        and regexp_matches(named, path_pattern)
        and (ts >= removed_at or removed_at is null)
),

on_commands as (
    select anchors.target, anchors.file as named_in, clients, failures.*
    from failures
    join anchors
        on anchors.project = failures.project
        and contains(command, target)
    where is_command
        and regexp_matches(command, '(^|[\s;&|(])' || regexp_escape(target) || '($|[\s;&|)])')
        and (ts >= removed_at or removed_at is null)
        -- The error must name the very word that is unknown.
        and list_has_any(regexp_extract_all(said, '[\w-]+(?:[:.][\w-]+)*'), case
            when regexp_matches(said, '(?i)command not found|: not found') then [split_part(target, ' ', 1)]
            when regexp_matches(said, '(?i)(unknown|unrecognized|unexpected) (flag|option|argument)')
                then regexp_extract_all(anchor, '--[\w-]+')
            when regexp_matches(said, '(?i)(unknown|no such|unrecognized) (sub)?command|missing script|no rule to make|no task|not contain recipe|(script|command) .* not found')
                then [split_part(target, ' ', -1)]
        end)
),

misled as (
    select distinct * exclude (clients)
    from (from on_paths union all from on_commands)
    -- Only a link leads to a file that no client is listed for, so any of them may have loaded it.
    where clients is null or list_contains(clients, source) or parse_filename(named_in) = advice(source, 'instruction_file')
),

tallies as (
    select
        project, target,
        count(distinct call_id) as failures,
        list(distinct named_in) as loaded_files,
        count(distinct session_id) as sessions,
        count(distinct person) as people,
        max(ts) as last_failed_at,
        arg_max(file || ':' || line, ts) as last_failure,
        bool_and(regexp_matches(said, '(?i)command not found|: not found')) as lacks_program,
        list(distinct source) as sources
    from misled
    group by project, target
),

stakes as (
    select project, target, sum(api_equivalent_usd) as usd, sum(duration_s) as seconds
    from (select distinct project, target, model_call_id from misled)
    join (select previous_call_id, api_equivalent_usd, duration_s from window_model_calls)
        on previous_call_id = model_call_id
    group by project, target
),

-- Of several files that name it, the one that those agents loaded is cited.
cited as (
    select tallies.*, anchors.* exclude (project, target)
    from tallies
    join anchors using (project, target)
    left join instruction_files as loaded
        on loaded.project = anchors.project
        and loaded.file = anchors.file
        and list_contains(sources, loaded.client)
    where list_contains(loaded_files, anchors.file)
    qualify row_number() over (
        partition by tallies.project, tallies.target
        order by loaded.is_always_loaded desc nulls last, anchors.file, anchors.line
    ) = 1
)

select
    project,
    target as subject,
    format(
        'Agents failed {} in {} on `{}`, which {} names, the last on {}{}{}',
        counted(failures, 'time'), counted(sessions, 'session'),
        redactable('reference', target, shown := anchor), redactable('file', instruction_file), short_day(last_failed_at),
        coalesce('; it may mean ' || redactable('reference', successor), '; it went in ' || removed_in, ''),
        coalesce('. The calls that read the errors cost ' || dollars(usd) || ' at API rates', '')
    ) as message,
    case
        when successor is not null then format('Change the line to `{}`, if that is what it means.', redactable('reference', successor))
        when is_command and lacks_program
            then format('Install `{}` where the agents run, or make the line say how to start it there.', redactable('reference', split_part(target, ' ', 1)))
    end as fix,
    file,
    line,
    usd as at_stake_usd,
    seconds as at_stake_s,
    failures,
    sessions,
    people,
    successor,
    last_failure
from cited
left join stakes using (project, target)
where verdict = 'stale' or failures >= getvariable('misleading_failures_min')
order by project, failures desc, subject
