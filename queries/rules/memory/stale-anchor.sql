-- title: Memory names something that is gone
-- severity: warn
-- needs: anchors, history
-- fix: Correct the note or delete the claim. If it is history on purpose, add <!-- retrolog:ignore --> to its line.
-- private: subject as reference
-- section: stale anchors
--
-- An agent trusts its memory, and goes looking for the file, function or script that it names. An
-- anchor is stale only with proof: a commit held it and the tree does not, or the code gives the
-- constant another value. Repeats within one memory file are one finding. In a dated log of past
-- work, which nobody would correct, it is a note.
-- False positives: notes that tell the past in the present tense, and names that were both the
-- project's own and another program's.
select
    project,
    anchor as subject,
    format('{} is stale: {}{}', redactable('reference', anchor), redactable('detail', arg_min(reason, line)), case
        when count(*) > 1 then format(' (named on {})', counted(count(*), 'line'))
        else ''
    end) as message,
    if(bool_and(is_in_log), 'info', null) as severity,
    'Commit ' || arg_min(removed_in, line) || ' of ' || short_day(arg_min(removed_at, line)) || ' removed or changed' as common_cause,
    redactable('reference', anchor) || coalesce(' (now ' || redactable('reference', arg_min(successor, line)) || ')', '') as in_short,
    file,
    min(line) as line,
    arg_min(kind, line) as kind,
    arg_min(reason, line) as reason,
    arg_min(removed_in, line) as removed_in,
    arg_min(successor, line) as successor,
    list(line order by line) as lines
from anchors
where project in (from inspected_projects)
    and verdict = 'stale'
    and not is_dangling
group by project, file, anchor
order by project, file, line, anchor
