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
    input_tokens = input_tokens - least(input_tokens, stored.input),
    output_tokens = output_tokens - least(output_tokens, stored.output),
    cache_read_tokens = cache_read_tokens - least(cache_read_tokens, stored.cache_read),
    cache_write_5m_tokens = cache_write_5m_tokens - least(cache_write_5m_tokens, stored.cache_write)
from (
    select
        total_key,
        coalesce(sum(input_tokens), 0) as input,
        coalesce(sum(output_tokens), 0) as output,
        coalesce(sum(cache_read_tokens), 0) as cache_read,
        coalesce(sum(cache_write_5m_tokens), 0) as cache_write
    from rows_in_totals
    where is_repeated
    group by total_key
) as stored
where key = total_key;

delete from raw.responses where overlaps_calls and list_sum([input_tokens, output_tokens, cache_read_tokens, cache_write_5m_tokens]) = 0;
update raw.responses set overlaps_calls = false where overlaps_calls;
