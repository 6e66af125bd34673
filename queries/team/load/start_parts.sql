insert into raw.start_parts by name
select key, ts, project as path, source_id, thread_key, kind, coalesce(part_name, unnamed(relative_path)) as name, bytes from incoming;
