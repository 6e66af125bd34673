-- Makes room for the new rows of the sessions that are being profiled.
delete from raw.steps where session_key in (select session_key from profiled_threads);
delete from raw.carried_results where session_key in (select session_key from profiled_threads);
delete from raw.start_items where session_key in (select session_key from profiled_threads);
delete from raw.spent_time where session_key in (select session_key from profiled_threads);
