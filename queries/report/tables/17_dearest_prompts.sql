-- section: Where the money went
-- title: Most expensive prompts
-- about: The five prompts that cost most, subagents included. What was asked is never stored, so each is known by its time and its work.
-- opens: session = session_id, prompt = turn
-- all: list = 'prompt'
-- reads: logs
-- only in JSON: session_id, turn
select
    format('{}, prompt {}', short_id(session_id), turn) as prompt, prompted_at as sent_at, work, calls, working_s, api_equivalent_usd, is_lower_bound,
    session_id, turn
from window_prompts
where api_equivalent_usd > 0
qualify count(*) over () >= 10
order by api_equivalent_usd desc, session_id, turn
limit 5
