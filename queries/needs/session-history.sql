-- A project with a session in the window and enough priced sessions to know what is usual.
select format('no project has a session in the window and {} priced sessions to compare it with', getvariable('runaway_min_sessions'))
where not exists (
    select coalesce(repository, parse_filename(project)) as codebase
    from sessions_in_scope
    group by codebase
    having count(*) > getvariable('runaway_min_sessions') and max(last_at) >= getvariable('since')
)
