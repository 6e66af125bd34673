-- title: Tool's health is not known
-- severity: info
-- needs: tools
-- fix: Run `retrolog audit tools --probe`.
-- private: fix
-- section: health
--
-- Nothing is started or contacted without --probe, and an earlier probe never stands in for a new one.
-- With it, a tool stays unknown when it lacks consent, a variable, an address or a credential.
-- Disabled servers are left out, and so is what tools/unconfigured or tools/bad-config explains.
-- False positives: servers that sign in through the client with OAuth, whose tokens are never read.
select
    project,
    tool as subject,
    format('{} was not checked: {}', tool, redactable('detail', detail)) as message,
    remedy as fix,
    file,
    line,
    client as identity,
    if(cause = 'not-requested', 'Not checked, since --probe was not given', null) as common_cause,
    client, cause, auth, target, tried
from inspected.tool_health
where project in (from inspected_projects)
    and status = 'unknown'
    and cause not in ('disabled', 'no-server')
    and not (cause = 'invalid' and target is null)
order by project, remedy, tool, file, line
