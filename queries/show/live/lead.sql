-- The calls of the lead of the session that is shown, as far as their input is known.
create or replace temp table lead_calls as
select responses.*, step, start_tokens, is_compacted
from raw.responses
join raw.steps using (key, ts)
where thread_key in (select thread_key from raw.thread_owners where in_session(session_id))
    and step is not null and not in_child and stands_alone is not true
