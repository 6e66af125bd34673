-- title: Lead did a specialist's work
-- severity: warn
-- needs: commands, lead-calls
-- fix: Dispatch this work to a specialist, and tell the lead in its own instructions to delegate edits, installs, builds and commits.
-- private: none
-- setting: lead_install_pattern = '^((npm|pnpm|yarn|bun) (install|i|ci|add)|yarn$|(pip3?|pipx|uv pip|poetry|conda|cargo|go|brew|apt|apt-get|dnf|gem|bundle|composer) install|(uv|poetry|cargo) add|uv sync|go get)( |$)' # Programs that install.
-- setting: lead_build_pattern = '^((npm|pnpm|yarn|bun)( run)? build(:\S+)?|(cargo|go|docker|docker compose|podman|dotnet|swift|flutter|uv|poetry|(npx )?(vite|next)) build|make$|make (all|build|dist|release|install)|mvnw? (clean )?(package|install)|gradlew? (clean )?(build|assemble))( |$)' # Programs that build.
-- setting: committing_agents = ["maintainer", "release-manager"] # Agents whose dispatch excuses a commit.
-- setting: commit_excuse_s = 1800 # How near in time that dispatch must be.
--
-- A lead that edits, installs, builds, commits or pushes spends its own context on work that a
-- specialist would do with the right tools and review. Commands come from transcripts and yakOS's
-- supervisor buffer, edits also from its path log. Each line of ~/.yakos-state/audit-patterns.txt
-- adds a regular expression that is searched for in the command. Calls that were refused or blocked
-- do not count. It is only a note in a project that neither yakOS nor Agent OS runs, since there nobody
-- has said that the lead must delegate.
-- False positives: a lead that was told to merge and rebuild, and small fixes that are not worth a dispatch.
with calls as (
    select
        * exclude (kind),
        kind = 'edit' as is_edit,
        starts_with(file_path, project || '/')
            -- A worktree or a moved repository lies elsewhere. So does yakOS's control folder, the lead's own.
            or (starts_with(file_path, path || '/') and not contains(path, '/agent-control/'))
            or not regexp_matches(file_path, '^(/|~|[A-Za-z]:|\.\./|notes/)') as is_in_project
    from window_lead_calls
    where coalesce(outcome, 'ok') not in ('refused', 'blocked')
),
commands as (
    select
        project, ts, file, line, command as what,
        case
            when regexp_matches(program, '^git commit( |$)') then 'commit'
            when regexp_matches(program, '^git push( |$)') then 'push'
            when regexp_matches(program, getvariable('lead_install_pattern')) then 'install'
            when regexp_matches(program, getvariable('lead_build_pattern')) then 'build'
        end as kind
    from (select *, unnest(programs) as program from calls)
    where kind is not null
),
listed_commands as (
    select project, ts, file, line, command as what, 'listed command' as kind
    from calls
    anti join commands using (file, line, ts)
    where exists (from lead_patterns where regexp_matches(command, pattern))
),
edits as (
    select project, ts, file, line, replace(file_path, project || '/', '') as what, 'edit' as kind
    from calls
    where is_edit
        and is_in_project
        -- The lead's own notes and decisions live here.
        and not regexp_matches(file_path, '(^|/)work/(current|archive)/')
),
excuses as (
    select
        project,
        coalesce(started_at, ts) - to_seconds(getvariable('commit_excuse_s')) as opens,
        max(ts) over (partition by project order by opens) + to_seconds(getvariable('commit_excuse_s')) as closes
    from dispatches_in_scope
    where list_contains(getvariable('committing_agents'), agent)
        and outcome is distinct from 'refused'
        and ts >= getvariable('since') - interval 1 day
),
deeds as (
    select deeds.*
    from (from commands union all from listed_commands union all from edits) as deeds
    asof left join excuses on excuses.project = deeds.project and deeds.ts >= excuses.opens
    where not (kind = 'commit' and coalesce(deeds.ts <= closes, false))
),
by_kind as (
    select project, kind, count(*) as times, arg_max(struct_pack(ts, file, line, what, kind), (ts, line)) as latest
    from deeds
    group by project, kind
),
by_project as (
    select
        project,
        string_agg(counted(times, kind), ', ' order by times desc, kind) as tally,
        sum(times) as times,
        map(list(kind order by kind), list(times order by kind)) as kinds,
        arg_max(latest, (latest.ts, latest.line)) as latest
    from by_kind
    group by project
)
select
    project,
    'lead' as subject,
    if(project in (select project from projects where is_orchestrated), 'warn', 'info') as severity,
    format(
        'The lead did specialist work itself: {}. The latest, on {}: `{}`',
        tally, short_day(latest.ts), redactable(if(latest.kind = 'edit', 'file', 'command'), latest.what, shown := clipped(latest.what, 120))
    ) as message,
    latest.file as file,
    latest.line as line,
    times,
    kinds
from by_project
order by times desc, project
