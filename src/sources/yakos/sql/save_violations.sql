-- Stores the new violations with their places, and corrects those whose finish has come since.
update raw.yakos_events as events
set partner_key = placed.dispatch_key, path = coalesce(placed.path, events.path)
from (from placed anti join new_violations using (key)) as placed
where events.key = placed.key
    and events.type = 'budget_violation'
    and events.partner_key is distinct from placed.dispatch_key;

insert into raw.yakos_events
select violations.* replace (placed.dispatch_key as partner_key, coalesce(placed.path, violations.path) as path)
from new_violations as violations
left join placed using (key)
order by log_order
