-- What the transcripts show about the folders in the JSON list $1: whether one lay in a repository,
-- and where the sessions began that only went into it. A client logs HEAD outside a repository too.
with leads as (
    select source, session_id, path from raw.threads where child_id is null
),
visits as (
    select path, thread_key, bool_or(branch not in ('', 'HEAD')) as has_branch
    from raw.responses
    where path in (select unnest(from_json($1, '["varchar"]')))
    group by all
)
select
    visits.path,
    max(leads.path) filter (
        len(leads.path) < len(visits.path) and visits.path not in (select path from leads where path is not null)
    ) as entered_from,
    coalesce(bool_or(has_branch), false) as has_branch
from visits
left join raw.threads on threads.key = visits.thread_key
left join leads on leads.source = threads.source and leads.session_id = threads.session_id
group by visits.path
