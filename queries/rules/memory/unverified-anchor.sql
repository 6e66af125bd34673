-- title: Memory names something that cannot be found
-- severity: info
-- needs: anchors
-- fix: Check the first few by hand. The anchors table has each one's reason.
-- private: subject as path
-- section: unverified anchors
-- setting: unverified_anchors_shown = 5 # how many of a memory file's unverified anchors its finding names
--
-- These are not in the tree, and no commit that could be read held them. Those whose folder exists
-- come first, since they are the likeliest to be mistakes. After five files the rest are shown together.
-- False positives: many. Plans, other repositories, files on servers and other people's APIs all
-- look like this, which is why they are only notes.
with missing as (
    select project, file, memory_file, anchor, min(line) as line, max(suspicion) as suspicion, max(successor) as successor
    from anchors
    where project in (from inspected_projects)
        and verdict = 'unverified'
    group by project, file, memory_file, anchor
),

ranked as (
    select
        project,
        file,
        memory_file,
        max(suspicion) as suspicion,
        first(line order by suspicion desc, line) as line,
        list(anchor order by suspicion desc, line, anchor) as anchors,
        list(
            redactable('reference', anchor) || coalesce(' (perhaps ' || redactable('reference', successor) || ')', '')
            order by suspicion desc, line, anchor
        ) as shown
    from missing
    group by project, file, memory_file
)

select
    project,
    redactable('file', memory_file, shown := parse_filename(file)) as subject,
    format(
        '{} names {} that could not be verified: {}{}',
        subject,
        counted(len(anchors), 'anchor'),
        array_to_string(shown[:getvariable('unverified_anchors_shown')], ', '),
        case when len(anchors) > getvariable('unverified_anchors_shown') then ', …' else '' end
    ) as message,
    if(
        row_number() over (partition by project order by suspicion desc, file) > 5,
        'Further notes name anchors that could not be verified',
        null
    ) as common_cause,
    format('{} ({})', subject, len(anchors)) as in_short,
    file,
    line,
    anchors
from ranked
order by project, suspicion desc, file
