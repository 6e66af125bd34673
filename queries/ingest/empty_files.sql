-- The files of a source that gave no line and no error.
select file from sources where format = $1 and lines = 0 and rejected = 0 order by file
