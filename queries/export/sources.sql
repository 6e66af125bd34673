-- The names of transcripts give away their projects, so one project's export lists only its own files.
from sources
where getvariable('scope') is null
    or file in (
        select file from events where in_scope(project)
        union select file from model_calls where in_scope(project)
        union select file from sessions where in_scope(project)
        union select file from receipts where in_scope(project)
    )
