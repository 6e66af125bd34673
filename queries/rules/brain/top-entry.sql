-- title: Newest pending entry keeps terms from before its change
-- severity: warn
-- needs: top_entry
-- fix: Correct the line, or say that it looks back ("from", "was", an arrow).
-- private: subject as reference
-- section: top entry
--
-- An entry that was copied or amended tends to keep the version, names and open markers of its
-- first draft. Only the top entry of CHANGES_PENDING.md is read. A version counts only if a heading
-- shows it to be the project's own. Assigning the old version, and a marker in an entry that says
-- none remain, are errors.
-- False positives: sentences that look back without any of the usual words.
select distinct
    project,
    term as subject,
    case kind
        when 'old-version' then format('the entry for {0} still says {1}; it probably means {0}', replacement, redactable('reference', term))
        when 'old-assignment' then format('the entry for {0} sets the version to {1}; it should set {0}', replacement, redactable('reference', term))
        when 'marker' then format('{} is still open, but line {} says that none remain', redactable('reference', term), other_line)
        when 'renamed' then format('{} is still used, but line {} renames it; write {}', redactable('reference', term), other_line, redactable('reference', replacement))
        else format('{} is a retired name; write {}', redactable('reference', term), redactable('reference', replacement))
    end as message,
    if(kind in ('old-assignment', 'marker'), 'err', 'warn') as severity,
    file,
    line,
    kind as identity,
    replacement,
    2 as tier,
    if(
        kind = 'marker',
        ['Settle the item and remove its marker.', 'Correct the line that says none remain.'],
        [format('Replace it with {}.', replacement), 'Keep it, and reword the line to show that it looks back.']
    ) as options
from inspected.brain_leftovers
where project in (from inspected_projects)
order by project, line, subject
