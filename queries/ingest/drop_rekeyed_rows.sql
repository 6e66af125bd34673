-- An older release keyed every call on its bare id. Such a row goes when its call is read under a
-- better key, and what was forgotten under the old key stays forgotten.
insert into raw.forgotten
select distinct key from rekeyed where former_key in (from raw.forgotten) and key not in (from raw.forgotten);

create or replace temp table affected as
select thread_key as key from raw.responses where output_bytes is null and (key, ts) in (select former_key, ts from rekeyed)
union all
select unnest([uses.key, thread_key, child_key])
from raw.tool_uses as uses
left join raw.tool_results using (key)
where id_hash is null and (uses.key, uses.ts) in (select former_key, ts from rekeyed);

delete from raw.responses where output_bytes is null and (key, ts) in (select former_key, ts from rekeyed);

delete from raw.tool_results
where key in (select key from raw.tool_uses where id_hash is null and (key, ts) in (select former_key, ts from rekeyed));

delete from raw.tool_uses where id_hash is null and (key, ts) in (select former_key, ts from rekeyed);
