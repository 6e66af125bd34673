-- Sets totals against the calls of their session and span of time. It follows `complete_calls.sql`.
create or replace temp table spans_of_totals as
select totals.key, source, session_id, model, totals.started_at, ts, overlaps_calls, lacks_input as is_new
from raw.responses as totals
join raw.threads on threads.key = totals.thread_key
where is_total;

create or replace temp table rows_in_totals as
select
    totals.key as total_key, totals.overlaps_calls as is_repeated, totals.is_new, totals.model as total_model,
    totals.ts as total_ts, calls.*
from raw.responses as calls
join raw.threads on threads.key = calls.thread_key
join spans_of_totals as totals
    on totals.source = threads.source
    and totals.session_id = threads.session_id
    and calls.ts between totals.started_at and totals.ts
    and calls.key <> totals.key
where calls.lacks_input
    or calls.borrowed_output_tokens is not null
    or totals.overlaps_calls and not calls.overlaps_calls;

-- A total keeps only what no stored call has. Reading it again brings back the whole, and so this step.
create or replace temp table deductions as
with borrowers as (
    select * replace (borrowed_output_tokens as output_tokens)
    from rows_in_totals
    where borrowed_output_tokens is not null and is_repeated is not true
    qualify row_number() over (partition by key order by model is distinct from total_model, total_ts, total_key) = 1
)
select
    total_key,
    coalesce(sum(input_tokens), 0) as input,
    coalesce(sum(output_tokens), 0) as output,
    coalesce(sum(cache_read_tokens), 0) as cache_read,
    coalesce(sum(cache_write_5m_tokens + cache_write_1h_tokens), 0) as cache_write
from (
    from rows_in_totals where is_repeated
    union all
    from borrowers where is_new or key in (select key from completed_calls)
)
group by total_key;

create or replace temp table affected as
select distinct thread_key as key
from raw.responses
where overlaps_calls
    or key in (select total_key from deductions)
    or lacks_input and key in (select key from rows_in_totals)
    or is_total and key in (select enclosing_key from raw.responses);

-- A total that a parent was told of a child gives way to the child's own calls.
delete from raw.responses where is_total and key in (select enclosing_key from raw.responses);

update raw.responses
set
    input_tokens = input_tokens - least(input_tokens, input),
    output_tokens = output_tokens - least(output_tokens, output),
    cache_read_tokens = cache_read_tokens - least(cache_read_tokens, cache_read),
    cache_write_5m_tokens = cache_write_5m_tokens - least(cache_write_5m_tokens, cache_write)
from deductions
where key = total_key;

delete from raw.responses
where (overlaps_calls or key in (select total_key from deductions))
    and list_sum([input_tokens, output_tokens, cache_read_tokens, cache_write_5m_tokens]) = 0;

-- The input of a call that logs none is in the total that covers it.
update raw.responses set lacks_input = false where lacks_input and (is_total or key in (select key from rows_in_totals));
update raw.responses set overlaps_calls = false where overlaps_calls;
