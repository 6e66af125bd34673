-- A file's path from the top of its checkout, or as it was logged if it lies elsewhere. `path` is the working folder.
create or replace macro raw.relative_path(file_path, project, path, branch) as
    case
        when file_path is null then null
        -- A step upwards may leave the checkout.
        when contains(file_path, '..') and regexp_matches(file_path, '[/\\]\.\.([/\\]|$)') then file_path
        -- A worktree is the project's if it is kept in or beside the project, or if the session works in it.
        when contains(file_path, 'worktrees/') and raw.in_worktree(file_path, branch) <> file_path and (
            regexp_replace(file_path, '[/.-]*(\.claude/)?worktrees/.*', '') in (project, path)
            or starts_with(path || '/', left(file_path, length(file_path) - length(raw.in_worktree(file_path, branch))))
        ) then raw.in_worktree(file_path, branch)
        when starts_with(file_path, project || '/') then file_path[length(project) + 2:]
        when starts_with(replace(file_path, '\', '/'), replace(path, '\', '/') || '/') then replace(file_path[length(path) + 2:], '\', '/')
        else file_path
    end
