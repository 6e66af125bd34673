-- The rows of a part's `files`, without any column that is not among today's `columns`.
select columns(lambda name: list_contains(getvariable('columns'), name))
from read_parquet(getvariable('files'), hive_partitioning = false, union_by_name = true)
