-- Makes way for the new rows of the files just read, whose ids and hashed names are in `read_sources`.
delete from raw.sources where source_id in (from read_sources);

-- What their names held before is no longer current.
update raw.sources set current = false, parser_state = null where current and file_hash in (from read_sources);
