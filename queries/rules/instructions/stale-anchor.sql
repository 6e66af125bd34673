-- title: Instructions name something that is gone
-- severity: warn
-- needs: anchors, history
-- fix: Correct the line or delete it. If it is history on purpose, add <!-- retrolog:ignore --> to it.
-- private: subject as reference
--
-- Agents take their instructions on trust, and go looking for the file, function or script that they
-- name. An anchor is stale only with proof: a commit held it and the tree does not, or the code gives
-- the constant another value. In agents and skills only paths are checked. Repeats within one file are
-- one finding, whichever lines of the missing file they cite.
-- False positives: examples that no word marks as such, and files that a run makes and that were once
-- committed.
select
    project,
    first(anchor order by line, anchor) as subject,
    format('`{}` is stale: {}{}', redactable('reference', subject), redactable('detail', arg_min(reason, line)), case
        when count(distinct line) > 1 then format(' (named on {})', counted(count(distinct line), 'line'))
        else ''
    end) as message,
    'Commit ' || arg_min(removed_in, line) || ' of ' || short_day(arg_min(removed_at, line)) || ' removed or changed' as common_cause,
    redactable('reference', subject) || coalesce(' (now ' || redactable('reference', arg_min(successor, line)) || ')', '') as in_short,
    file,
    min(line) as line,
    arg_min(kind, line) as kind,
    arg_min(reason, line) as reason,
    arg_min(removed_in, line) as removed_in,
    arg_min(successor, line) as successor,
    list(distinct line order by line) as lines
from instruction_anchors
where project in (from inspected_projects)
    and verdict = 'stale'
    and kind <> 'import'
group by project, file, regexp_replace(anchor, ':[0-9][0-9,-]*$', '')
order by project, file, line, subject
