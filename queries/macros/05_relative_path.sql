-- A file's path from the top of its checkout, or as it was logged if it lies elsewhere. `path` is the working folder.
create or replace macro raw.relative_path(file_path, project, path, branch) as
    case
        -- A worktree is often named after its branch, slashes and all.
        when contains(file_path, 'worktrees/' || branch || '/') then string_split(file_path, 'worktrees/' || branch || '/')[-1]
        when regexp_matches(file_path, '/\.(claude/|codex/)?worktrees/')
            then regexp_replace(file_path, '^.*/\.(worktrees|claude/worktrees|codex/worktrees/[^/]+)/[^/]+/', '')
        when starts_with(file_path, project || '/') then file_path[length(project) + 2:]
        when starts_with(replace(file_path, '\', '/'), replace(path, '\', '/') || '/') then replace(file_path[length(path) + 2:], '\', '/')
        else file_path
    end
