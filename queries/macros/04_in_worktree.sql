-- A file's path from the top of the worktree that it lies in, whichever repository that is of; NULL outside any.
create or replace macro raw.in_worktree(file_path, branch) as
    case
        -- A worktree is often named after its branch, slashes and all.
        when contains(file_path, 'worktrees/' || branch || '/') then string_split(file_path, 'worktrees/' || branch || '/')[-1]
        when regexp_matches(file_path, '/\.(claude/|codex/)?worktrees/')
            then regexp_replace(file_path, '^.*/\.(worktrees|claude/worktrees|codex/worktrees/[^/]+)/[^/]+/', '')
    end
