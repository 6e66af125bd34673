-- One table's rows from every part, each key once. `part_files` lists the files in the order of the variable `files`.
create or replace temp view copies as
select * exclude (part_file)
from (select *, file_index as part_file from read_parquet(getvariable('files'), hive_partitioning = false))
join part_files using (part_file);

create or replace temp table contested as select key from copies group by key having count(*) > 1;

create or replace temp view incoming as
from copies anti join contested using (key)
union all
from copies semi join contested using (key)
qualify row_number() over (partition by key order by weight desc nulls last, born_at, source_id) = 1;
