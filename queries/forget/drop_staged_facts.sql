-- Removes the stored `staged_facts` that are forgotten, and the names of the folders and files that only they had.
delete from staged_facts where key not in (from raw.forgotten);
delete from raw.session_events where key in (select key from staged_facts);
delete from raw.session_names where key in (select key from staged_facts);
delete from raw.start_parts where key in (select key from staged_facts);
delete from raw.rate_limits where key in (select key from staged_facts);
delete from raw.endings where key in (select key from staged_facts);

delete from raw.logged_paths where path in (select path from staged_facts) and path not in (from used_paths);

update raw.sources
set file = null, parser_state = null, read_bytes = 0
where source_id in (select source_id from staged_facts) and source_id not in (from used_sources);
