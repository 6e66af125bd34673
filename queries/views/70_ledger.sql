-- Every dollar at API rates, given to the one thing that caused it. It adds up to model_calls and the totals in usage.
--
-- session_id: The lead's session.
-- dispatch_id: The dispatch that paid; NULL for the lead.
-- project: The project that the working folder belongs to.
-- source: The client that wrote the transcript.
-- agent: The agent; lead for the lead.
-- branch: The git branch.
-- cause: start, prompt, tool-result, own-output, summary, rebuild, output, fee or unsplit.
-- item: For a tool's result, the tool with its file or task. For a rebuild, the reason. For the start, the kind and name in start_parts, or side-call for a call outside its conversation.
-- tokens: Tokens, counted once for each call that sent or wrote them. A rebuild and a fee add none.
-- api_equivalent_usd: What they cost at API rates; NULL for a model without a price. It is not spend.
-- person: Who shared it; NULL without --team.
with steps as materialized (from raw.priced_steps),
entries as (from raw.ledger_entries('steps'))
from raw.ledger('entries')
