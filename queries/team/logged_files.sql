-- Each file that a call named, with the folder that the call was made in.
select distinct file_path, path, root, project
from (select file_path, path from raw.tool_uses union all select file_path, path from raw.hook_events)
join raw.logged_paths using (path)
where file_path is not null
