-- title: Pending entries are not numbered in sequence
-- severity: err
-- needs: sequence
-- fix: Renumber the entries of CHANGES_PENDING.md so that they count down by one from the last shipped.
-- private: subject
-- section: sequence
--
-- The first ordinal of each entry, such as "One-hundred-and-thirteenth project slice", must be one
-- more than the next. A repeat or a rise is an error; a gap or an ordinal that cannot be read is a
-- warning. The top number must equal `--last-shipped`, else the highest in VERSION_HISTORY.md.
-- False positives: a top entry that is ahead of the version history because it has not shipped,
-- which is why that is only a warning.
with ordinals as (
    select
        *,
        row_number() over in_file as position,
        lag(number) over in_file as number_above,
        count(*) over (partition by project, number order by line) as occurrence,
        list(number) over (partition by project) as numbers
    from inspected.brain_ordinals
    where project in (from inspected_projects)
    window in_file as (partition by project order by line)
),

faults as (
    select
        *,
        case
            when number is null then 'unreadable'
            when occurrence > 1 then 'repeat'
            when number > number_above then 'rise'
            when number < number_above - 1 and not list_contains(numbers, number + 1) then 'gap'
            when position = 1 and number != last_shipped then 'top'
        end as identity
    from ordinals
)

select
    project,
    written as subject,
    case identity
        when 'unreadable' then format('"{}" cannot be read as a number', redactable('detail', written))
        when 'repeat' then format('"{}" ({}) numbers a second entry', redactable('detail', written), number)
        when 'rise' then format('"{}" ({}) stands below {}', redactable('detail', written), number, number_above)
        when 'gap' then format('"{}" ({}) follows {}, so {} is missing', redactable('detail', written), number, number_above, number + 1)
        else format('the top entry is "{}" ({}), but the last shipped on record is {}', redactable('detail', written), number, last_shipped)
    end as message,
    case
        when identity in ('unreadable', 'gap') then 'warn'
        when identity = 'top' and not is_supplied and number > last_shipped then 'warn'
        else 'err'
    end as severity,
    file,
    line,
    identity,
    number,
    3 as tier,
    case identity
        when 'unreadable' then ['Correct the spelling.', 'Write it in digits.']
        when 'top' then ['Renumber the top entry.', 'Bring the record of shipped work up to date.']
        when 'gap' then ['Write the missing entry.', 'Renumber the entries above the gap.']
        else ['Renumber the entries.', 'Move or merge this one.']
    end as options
from faults
where identity is not null
order by project, line
