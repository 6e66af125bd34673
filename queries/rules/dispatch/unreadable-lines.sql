-- title: Log lines could not be read
-- severity: warn
-- needs: sources
-- fix: Look at the line and mend or remove it; `select * from rejects` lists them all.
-- private: subject as path
-- resolved_when: earlier.subject not in (select file from rejects where file is not null)
--
-- Whatever a rejected line recorded is missing from every figure. A line belongs to the window if
-- the last good line before it does, or if it was first read during or after the window. Logs serve
-- all projects, so the scope does not narrow this rule.
-- False positives: none; but a line that a crash tore cannot be mended, only ignored.
select
    file as subject,
    format(
        '{} of {} could not be read. On line {}, {}',
        counted(count(*), 'line'), redactable('file', file, shown := parse_filename(file)), min(line), redactable('error', arg_min(reason, line))
    ) as message,
    file,
    min(line) as line,
    count(*) as lines
from rejects
where logs_work(format) and in_source(format)
    and file is not null
    and coalesce(near_ts < getvariable('until'), true)
    and greatest(near_ts, seen_at) >= getvariable('since')
group by file
order by lines desc, file
