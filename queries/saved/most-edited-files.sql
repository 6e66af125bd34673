-- The 20 files that agents edited most often.
select
    replace(file_path, coalesce(project || '/', ''), '') as file,
    parse_filename(project) as project_name,
    count(*) as edits,
    string_agg(distinct agent, ', ' order by agent) as agents
from window_tool_calls
where tool in ('Edit', 'MultiEdit', 'Write', 'NotebookEdit', 'apply_patch')
    and file_path is not null
    and coalesce(outcome, 'ok') = 'ok'
group by project, file_path
order by edits desc, project, file_path
limit 20
