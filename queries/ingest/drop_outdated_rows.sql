-- Drops what an older parser made of transcripts that still hold those lines, so that they are read again.
delete from raw.threads where source_id in (from outdated_sources);
delete from raw.responses where source_id in (from outdated_sources);
delete from raw.tool_uses where source_id in (from outdated_sources);
delete from raw.tool_results where source_id in (from outdated_sources);
delete from raw.endings where source_id in (from outdated_sources);
delete from raw.session_events where source_id in (from outdated_sources);
delete from raw.session_names where source_id in (from outdated_sources);
delete from raw.start_parts where source_id in (from outdated_sources);
delete from raw.rate_limits where source_id in (from outdated_sources);
