-- title: Tool is unreachable
-- severity: err
-- needs: tool_probes
-- fix: Start the server, correct its entry or renew its credential, then probe again.
-- private: fix
-- urgency: 2
-- section: alerts
--
-- The probe of this run got no answer, was refused, could not start the command, or had its
-- credential rejected. Agents cannot use the tool. This is the audit's only critical alert.
-- False positives: a server that needs a variable which its entry does not declare, since a probe
-- passes on only a few; a first start of npx or uvx that is still downloading.
select
    project,
    tool as subject,
    format('{} is unreachable: {}', tool, redactable('error', detail)) as message,
    remedy as fix,
    file,
    line,
    client as identity,
    client, cause, auth, target, tried, http_status
from inspected.tool_health
where project in (from inspected_projects)
    and status = 'unreachable'
order by project, tool, file, line
