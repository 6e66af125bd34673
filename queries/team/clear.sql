-- Empties the copy of a team folder. The findings of earlier runs stay, unless drop_history.sql follows.
-- So do the profiles, of which those of changed sessions are then replaced.
delete from raw.responses;
delete from raw.tool_uses;
delete from raw.tool_results;
delete from raw.threads;
delete from raw.thread_owners;
delete from raw.session_dispatches;
delete from raw.session_events;
delete from raw.session_names;
delete from raw.start_parts;
delete from raw.merged_branches;
delete from raw.rate_limits;
delete from raw.yakos_events;
delete from raw.open_starts;
delete from raw.headless_runs;
delete from raw.hook_events;
delete from raw.logged_paths;
delete from raw.sources;
delete from raw.shares;
delete from raw.shared_errors;
