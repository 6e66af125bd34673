-- The names and errors in the copy of a team folder, which are all that a finding can quote of it.
select distinct text
from (
    select unnest([person, session_id, agent]) as text from (select distinct person, session_id, agent from raw.thread_owners)
    union all select person from raw.sources
    union all select path from raw.logged_paths
    union all select unnest([model, branch, skill]) from (select distinct model, branch, skill from raw.responses)
    union all select unnest([tool, task, typed_programs, branch, skill, file_path]) from (select distinct tool, task, typed_programs, branch, skill, file_path from raw.tool_uses)
    union all select error_signature from raw.tool_results anti join raw.shared_errors on label = error_signature
    union all select name from raw.start_parts
    union all select unnest([hook, task]) from (select distinct hook, task from raw.session_events)
    union all select name from raw.session_names
    union all select branch from raw.merged_branches
    union all select unnest([agent, runtime, model]) from (select distinct agent, runtime, model from raw.session_dispatches)
    union all select unnest([agent, runtime, model]) from (select distinct agent, runtime, model from raw.yakos_events)
    union all select unnest([agent, session_id, tool, file_path]) from (select distinct agent, session_id, tool, file_path from raw.hook_events)
)
where text is not null
