-- The tables of retrolog's own two schemas, with their columns in order.
select
    schema_name || '.' || table_name as name,
    list({name: column_name, sql_type: data_type} order by column_index) as columns
from duckdb_columns()
semi join duckdb_tables() using (table_oid)
where database_name = current_database() and schema_name in ('raw', 'inspected')
group by all
order by name
