-- One table's rows from every part, each key once. `part_rows` has the rows of the files in `part_files`.
create or replace temp view copies as
select * exclude (part_file) from part_rows join part_files using (part_file);

create or replace temp table contested as select key from copies group by key having count(*) > 1;

create or replace temp view incoming as
from copies anti join contested using (key)
union all
from copies semi join contested using (key)
qualify row_number() over (partition by key order by weight desc nulls last, born_at, source_id) = 1;
