-- The 20 files that agents edited most often.
-- empty: No log shows an edit in the window.
select
    relative_path as file,
    short_name(project) as project_name,
    count(*) as edits,
    string_agg(distinct agent, ', ' order by agent) as agents
from window_tool_calls
where kind = 'edit'
    and file_path is not null
    and coalesce(outcome, 'ok') = 'ok'
group by project, relative_path
order by edits desc, project, relative_path
limit 20
