-- Fills in what the events lacked; what they logged themselves stays.
update raw.yakos_events as events
set path = coalesce(events.path, amendments.path),
    model = coalesce(events.model, amendments.model),
    started_at = amendments.started_at,
    partner_key = amendments.partner_key
from amendments
where events.key = amendments.key
