-- A branch that may have a pull request of its own. It is NULL for the main branch and for a detached head.
create or replace macro raw.side_branch(branch) as if(branch in ('main', 'master', 'HEAD', ''), null, branch)
