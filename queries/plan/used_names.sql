-- The skills and MCP servers that anybody in scope has used, from four weeks before the window until today.
-- Reading a skill's files is a use too, since some clients load it in that way.
with tools as (
    select tool, skill, file_path, command
    from raw.tool_uses
    left join raw.paths using (path)
    where in_scope(project) and ts >= getvariable('since') - interval 28 day
)
select skill as name from tools where skill is not null
union
select regexp_extract(tool, '^mcp__(.+?)__', 1) from tools where starts_with(tool, 'mcp__')
union
select unnest(regexp_extract_all(concat_ws(' ', file_path, command), 'skills[/\\](?:\.system[/\\])?([^/\\ ]+)[/\\]', 1))
from tools
where contains(file_path, 'skills') or contains(command, 'skills')
union
select skill
from raw.responses
left join raw.paths using (path)
where skill is not null and in_scope(project) and ts >= getvariable('since') - interval 28 day
