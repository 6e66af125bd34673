-- How many rows each of the large tables holds.
select count(*) from raw.yakos_events
union all select count(*) from raw.hook_events
union all select count(*) from raw.responses
union all select count(*) from raw.tool_uses
