-- An older release keyed every call on its bare id. Such a row goes when its call is read under a
-- better key, and what was forgotten under the old key stays forgotten.
insert into raw.forgotten
select distinct key from rekeyed where former_key in (from raw.forgotten) and key not in (from raw.forgotten);

delete from raw.responses where output_bytes is null and (key, ts) in (select former_key, ts from rekeyed);

delete from raw.tool_results
where key in (select key from raw.tool_uses where id_hash is null and (key, ts) in (select former_key, ts from rekeyed));

delete from raw.tool_uses where id_hash is null and (key, ts) in (select former_key, ts from rekeyed);
