-- The public views and this connection's temporary ones, each with its columns.
with described as (
    select database_name, schema_name, view_name as table_name, comment
    from duckdb_views()
    where not internal
    union all
    select database_name, schema_name, table_name, comment
    from duckdb_tables()
)
select
    table_name as name,
    described.comment as about,
    database_name = 'temp' as is_temporary,
    list({name: column_name, sql_type: data_type, about: columns.comment} order by column_index) as columns
from described
join duckdb_columns() as columns using (database_name, schema_name, table_name)
where schema_name = 'main'
group by all
order by is_temporary, name
