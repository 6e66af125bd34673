-- Drops what an older parser made of files that still hold those lines, so that they are read again.
-- A pair of which only one line is read again is undone first, so that it can form anew.
insert into raw.open_starts
select key, log_order, source_id, line, ts, agent, runtime, path, model, conversation_id
from raw.yakos_events
where key in (
    select partner_key from raw.yakos_events where type = 'dispatch_finished' and source_id in (from outdated_sources)
);
update raw.yakos_events
set partner_key = null
where type = 'dispatch_finished'
    and partner_key in (select key from raw.yakos_events where source_id in (from outdated_sources));

delete from raw.yakos_events where source_id in (from outdated_sources);
delete from raw.open_starts where source_id in (from outdated_sources);
delete from raw.hook_events where source_id in (from outdated_sources);
