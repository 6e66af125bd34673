-- How many rows the log tables hold, as the catalog estimates it.
select estimated_size
from duckdb_tables()
where schema_name = 'raw'
    and table_name in ('yakos_events', 'hook_events', 'responses', 'tool_uses')
