-- reads: logs
-- The causes of money in their order of stacking, each with the start of the names of its columns in calls.sql.
select cause_in_words(cause) as cause, replace(cause, '-', '_') as key
from unnest(['start', 'summary', 'prompt', 'own-output', 'tool-result', 'unsplit', 'rebuild', 'output', 'fee']) as causes(cause)
