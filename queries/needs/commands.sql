-- Tool calls that still have their command lines.
select 'a team folder holds no command lines'
where exists (from shares)
