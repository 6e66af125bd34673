-- Sums money by session, cause and item. `entries` names a table with rows of raw.ledger_entries.
create or replace macro raw.ledger(entries) as table
select session_id, dispatch_id, project, source, agent, branch, cause, item, sum(tokens) as tokens, sum(api_equivalent_usd) as api_equivalent_usd, person
from query_table(entries)
group by session_id, dispatch_id, project, source, agent, branch, person, cause, item, api_equivalent_usd is null
