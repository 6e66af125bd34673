-- One row per project that the logs name.
--
-- project: The project.
-- has_hook_log: True when an orchestrator's hooks log what the lead does in it.
-- name: The shortest end of its path that no other project has.
-- repository: Its git remote as host/owner/name, else its root commit.
-- is_orchestrated: True when yakOS or Agent OS runs it, so that its lead is meant to delegate.
select
    paths.project,
    bool_or(path in (select path from raw.hook_events where path is not null)) as has_hook_log,
    coalesce(min(name) filter (logged.project = paths.project), paths.project) as name,
    min(paths.repository) as repository,
    has_hook_log
        or bool_or(path in (select path from raw.yakos_events where path is not null union select path from raw.receipts where path is not null))
        or paths.project in (select project from inspected.installations where stamped_on is not null or manifest_source = 'local') as is_orchestrated
from raw.paths
join raw.logged_paths as logged using (path)
group by paths.project
