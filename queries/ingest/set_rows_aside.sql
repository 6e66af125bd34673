-- Takes out what an older parser made of documents and databases, until they have been read again.
create or replace temp table former_threads as from raw.threads where source_id in (from reparsed_sources);
delete from raw.threads where source_id in (from reparsed_sources);

create or replace temp table former_responses as from raw.responses where source_id in (from reparsed_sources);
delete from raw.responses where source_id in (from reparsed_sources);

create or replace temp table former_tool_uses as from raw.tool_uses where source_id in (from reparsed_sources);
delete from raw.tool_uses where source_id in (from reparsed_sources);

create or replace temp table former_tool_results as from raw.tool_results where source_id in (from reparsed_sources);
delete from raw.tool_results where source_id in (from reparsed_sources);

create or replace temp table former_session_events as from raw.session_events where source_id in (from reparsed_sources);
delete from raw.session_events where source_id in (from reparsed_sources);
