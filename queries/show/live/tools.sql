-- The tools that the lead's calls asked for, in order.
select key, coalesce(id_hash, key) as id_hash, response_key, awaited_key, file_path, task, coalesce(tool, '') as tool, coalesce(result_bytes, 0) as result_bytes
from raw.tool_uses as uses
left join raw.tool_results using (key)
where response_key in (select key from lead_calls)
order by uses.ts, line
