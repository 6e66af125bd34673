-- A transcript that was written in the window, in any project.
select 'no transcripts cover the window'
where not exists (from model_calls where in_window(ts) and in_source(source))
    and not exists (
        from sources
        where without_usage is not null and in_source(format)
            and coalesce(last_at, if(client_version is null, null, read_at)) >= getvariable('since')
            and coalesce(last_at < getvariable('until'), true)
    )
