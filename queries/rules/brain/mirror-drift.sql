-- title: The two memory folders differ
-- severity: warn
-- needs: mirror
-- fix: Compare the two copies and choose; retrolog never does, since the newer one need not be right.
-- private: subject as path
-- section: mirror
--
-- Files are paired by name, whatever their case and whether they use `_` or `-`, and compared
-- without regard to encoding, line ends and the final newline. A file on one side only is a note,
-- because the secondary folder may be a subset on purpose.
-- False positives: an index that differs because it lists a subset.
with pairs as (
    select
        project,
        first(name order by is_canonical desc, name) as subject,
        first(file order by is_canonical desc, name) as first_file,
        list(file order by is_canonical desc, name) as files,
        count(*) filter (is_canonical) as canonical,
        count(*) filter (not is_canonical) as secondary,
        case
            when canonical > 1 or secondary > 1 then 'collision'
            when canonical = 0 or secondary = 0 then 'one-sided'
            when count(distinct digest) > 1 then 'drift'
        end as identity,
        string_agg(distinct name, ' and ' order by name) as names
    from inspected.brain_copies
    where project in (from inspected_projects)
    group by project, pair
)

select
    project,
    subject,
    case identity
        when 'drift' then format('{} differs between the canonical and the secondary memory', redactable('file', subject))
        when 'collision' then format('{} are spellings of one name, so they cannot be paired', redactable('file', subject, shown := names))
        else format('{} is only in the {} memory', redactable('file', subject), if(canonical = 1, 'canonical', 'secondary'))
    end as message,
    if(identity = 'one-sided', 'info', 'warn') as severity,
    case identity
        when 'collision' then 'Merge the files or rename one.'
        when 'one-sided' then 'Copy it across if the secondary folder is meant to be a full mirror.'
    end as fix,
    first_file as file,
    identity,
    files,
    if(identity = 'one-sided', 3, 2) as tier,
    case identity
        when 'drift' then ['Keep the canonical copy.', 'Keep the secondary copy.', 'Merge them by hand.']
        when 'collision' then ['Merge the files.', 'Rename one.']
        else ['Leave it: the secondary folder is a curated subset.', 'Copy it across: the folder is a full mirror.']
    end as options
from pairs
where identity is not null
order by project, identity, subject
