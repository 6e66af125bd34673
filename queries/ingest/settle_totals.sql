-- Sets totals against the calls of their session and span of time.
create or replace temp table spans_of_totals as
select totals.key, source, session_id, totals.started_at, ts, overlaps_calls
from raw.responses as totals
join raw.threads on threads.key = totals.thread_key
where is_total;

create or replace temp table rows_in_totals as
select totals.key as total_key, totals.overlaps_calls as is_repeated, calls.*
from raw.responses as calls
join raw.threads on threads.key = calls.thread_key
join spans_of_totals as totals
    on totals.source = threads.source
    and totals.session_id = threads.session_id
    and calls.ts between totals.started_at and totals.ts
    and calls.key <> totals.key
where calls.lacks_input or totals.overlaps_calls and not calls.overlaps_calls;

create or replace temp table affected as
select distinct thread_key as key
from raw.responses
where overlaps_calls or lacks_input and key in (select key from rows_in_totals);

-- The input of a call that logs none is in the total that covers it.
update raw.responses set lacks_input = false where lacks_input and key in (select key from rows_in_totals);

-- A total that includes stored calls keeps only the rest. Reading it again brings back the whole, and so this step.
update raw.responses
set
    input_tokens = greatest(input_tokens - stored.input, 0),
    output_tokens = greatest(output_tokens - stored.output, 0),
    cache_read_tokens = greatest(cache_read_tokens - stored.cache_read, 0),
    cache_write_5m_tokens = greatest(cache_write_5m_tokens - stored.cache_write, 0)
from (
    select
        total_key,
        sum(input_tokens) as input,
        sum(output_tokens) as output,
        sum(cache_read_tokens) as cache_read,
        sum(cache_write_5m_tokens) as cache_write
    from rows_in_totals
    where is_repeated
    group by total_key
) as stored
where key = total_key;

delete from raw.responses where overlaps_calls and input_tokens + output_tokens + cache_read_tokens + cache_write_5m_tokens = 0;
update raw.responses set overlaps_calls = false where overlaps_calls;
