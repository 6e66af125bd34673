-- Drops what an older parser made of files that still hold those lines, so that they are read again.
delete from raw.yakos_events where source_id in (from outdated_sources);
delete from raw.open_starts where source_id in (from outdated_sources);
delete from raw.hook_events where source_id in (from outdated_sources);
delete from raw.receipts where source_id in (from outdated_sources);
delete from raw.threads where source_id in (from outdated_sources);
delete from raw.responses where source_id in (from outdated_sources);
delete from raw.tool_uses where source_id in (from outdated_sources);
delete from raw.tool_results where source_id in (from outdated_sources);
delete from raw.endings where source_id in (from outdated_sources);
