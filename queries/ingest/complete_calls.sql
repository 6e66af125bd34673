-- Gives a call whose transcript lacks its input or output the counts that a secondhand record has for it.
create or replace temp table completed_calls as
with calls as (
    select
        responses.*, session_id,
        is_secondhand or is_restated is true as is_hearsay,
        input_tokens + output_tokens is null as lacks_counts,
        (input_tokens, cache_read_tokens, cache_write_5m_tokens + cache_write_1h_tokens) as counts
    from raw.responses
    join raw.threads on threads.key = responses.thread_key
    where is_total is not true
        and session_id in (
            select session_id
            from raw.threads
            where key in (select thread_key from raw.responses where input_tokens + output_tokens is null)
        )
),
own as (from calls where not is_hearsay),
told as (from calls where is_hearsay and not lacks_counts),
-- Without ids, a record tells of the nearest call that it does not contradict. That call may be complete already.
pairs as (
    select
        own.key, own.thread_key, own.lacks_counts, told.key as told_key, told.output_is_final,
        told.input_tokens, told.output_tokens, told.cache_read_tokens, told.cache_write_5m_tokens, told.cache_write_1h_tokens,
        told.output_tokens - coalesce(own.output_tokens, 0) as borrowed_output_tokens,
        abs(epoch(told.finished_at - own.finished_at)) as gap_s,
        (told.request_key in (own.request_key, own.key)) is true as has_same_id,
        (not has_same_id, told.in_child <> own.in_child, told.thread_key <> own.thread_key, gap_s) as distance
    from told
    join own using (session_id)
    where has_same_id
        or (told.request_key is null or own.request_key is null)
        and gap_s <= 600
        and if(own.input_tokens is null, coalesce(own.output_tokens = told.output_tokens, true), own.counts = told.counts)
    qualify row_number() over (partition by told.key order by distance, own.key) = 1
)
from pairs
where lacks_counts
qualify row_number() over (partition by key order by distance, told_key) = 1;

update raw.responses
set
    input_tokens = completed.input_tokens,
    output_tokens = completed.output_tokens,
    cache_read_tokens = completed.cache_read_tokens,
    cache_write_5m_tokens = completed.cache_write_5m_tokens,
    cache_write_1h_tokens = completed.cache_write_1h_tokens,
    output_is_final = completed.output_is_final,
    borrowed_output_tokens = completed.borrowed_output_tokens,
    is_output_only = false,
    lacks_input = false
from completed_calls as completed
where responses.key = completed.key;

create or replace temp table affected as select distinct thread_key as key from completed_calls;
