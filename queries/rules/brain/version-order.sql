-- title: Version history is out of order or skips a version
-- severity: err
-- needs: version_history
-- fix: Put the entries of VERSION_HISTORY.md in descending order, each version once.
-- private: none
-- section: versions
--
-- The headings must descend strictly. A repeated, overlapping or misplaced version is an error. A
-- skipped one is a warning, or an error under `strict_monotonicity`, unless a stub, a withdrawn
-- entry or `skipped_versions` accounts for it. A file that ascends throughout gets one warning.
-- Each section of the file is a list of its own, and a list of future versions is left out.
-- False positives: projects that release several lines side by side and list them by date.
with releases as (
    select
        *,
        lag(version) over in_file as version_above,
        lag(low_rank) over in_file as low_rank_above,
        lag(high_rank) over in_file as high_rank_above
    from inspected.brain_releases
    where project in (from inspected_projects)
    window in_file as (partition by project, list order by line)
),

ascending as (
    select project, list, file, min(line) as line, count(*) as entries
    from releases
    group by project, list, file
    having bool_and(low_rank > high_rank_above)
),

repeats as (
    select later.project, later.file, later.line, later.version, arg_min(earlier.version, earlier.line) as other, min(earlier.line) as other_line
    from releases as later
    join releases as earlier
        on earlier.project = later.project
        and earlier.list = later.list
        and earlier.line < later.line
        and earlier.low_rank <= later.high_rank
        and later.low_rank <= earlier.high_rank
    group by all
),

gaps as (
    select project, file, line, version, next_lower, is_strict, unnest(skipped) as missing
    from releases
),

faults as (
    select
        project, file, line, version as subject, 'repeat' as identity, 'err' as severity,
        case when other = version
            then format('{} has a second entry; the first is on line {}', version, other_line)
            else format('{} overlaps {} on line {}', version, other, other_line)
        end as message,
        3 as tier,
        ['Merge the two entries.', 'Give one of them another version.'] as options,
        null as fix
    from repeats

    union all
    select
        project, file, line, version, 'order', 'err',
        format('{} stands below the older {}', version, version_above),
        3,
        ['Move the entry to its place.', 'Correct its version.'],
        null
    from releases
    anti join ascending using (project, list)
    anti join repeats using (project, line)
    where high_rank > low_rank_above

    union all
    select
        project, file, line, redactable('file', file, shown := parse_filename(file)), 'ascending', 'warn',
        format('{} lists its versions oldest first', redactable('file', file, shown := parse_filename(file))),
        3,
        ['Reverse the file.', 'Keep this order, and ignore the finding in the config.'],
        null
    from ascending
    -- A short list that ascends beside a longer one, such as milestones, is not the history.
    where entries * 2 > (select count(*) from releases where releases.project = ascending.project)

    -- Missing versions that cannot be backfilled make one finding for their whole gap.
    union all
    select
        project, file, line, first(missing order by len(missing), missing), 'gap', if(is_strict, 'err', 'warn'),
        format(
            '{} skips {} between {} and {}',
            redactable('file', file, shown := parse_filename(file)), string_agg(missing, ', ' order by len(missing), missing), next_lower, version
        ),
        if(action is null, 2, 1),
        ['Write the missing entry or a stub.', 'List it in skipped_versions, if it was skipped on purpose.'],
        if(
            action is null,
            'Write the missing entry or a stub, or list the version in skipped_versions under [brain].',
            'Run `retrolog audit brain --fix` to add a stub from CHANGES_PENDING.md.'
        )
    from gaps
    left join (select project, file, subject as missing, action from inspected.brain_fixes) using (project, file, missing)
    group by project, file, line, version, next_lower, is_strict, action
)

from faults
order by project, line, subject
