-- title: Tool answers, but badly
-- severity: warn
-- needs: tool_probes
-- fix: Read the server's log, and probe again to see whether it lasts.
-- private: fix
-- section: health
--
-- The tool took over 2 s to answer (start-up apart), returned an HTTP error, wrote other text among
-- its protocol messages, or shook hands and then failed to list its tools.
-- False positives: one slow answer on a busy machine or network; the `probes` table shows whether it is a habit.
select
    project,
    tool as subject,
    format('{} is degraded: {}', tool, redactable('error', detail)) as message,
    remedy as fix,
    file,
    line,
    client as identity,
    client, cause, auth, target, tried, http_status, latency_ms
from inspected.tool_health
where project in (from inspected_projects)
    and status = 'degraded'
order by project, tool, file, line
