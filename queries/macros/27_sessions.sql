-- The rows of sessions. `spans` names a table with rows of raw.session_spans, and only their calls are summed.
create or replace macro raw.sessions(spans) as table
with owners as materialized (
    select thread_key, session_id from raw.thread_owners semi join query_table(spans) using (session_id)
),
by_branch as (
    select
        session_id,
        branch,
        count(*) filter (is_total is not true) as model_calls,
        sum(input_tokens) as input_tokens,
        sum(output_tokens) as output_tokens,
        sum(cache_read_tokens) as cache_read_tokens,
        sum(cache_write_5m_tokens + cache_write_1h_tokens) as cache_write_tokens,
        sum(api_equivalent_usd) as usd,
        sum(api_equivalent_usd) filter (not in_child) as lead_usd,
        min(ts) as first_call_at,
        max(ts) as last_call_at,
        arg_max(client_version, ts) as version,
        bool_or(is_lower_bound) as lacks_counts,
        bool_or(api_equivalent_usd is null) as lacks_prices
    from raw.priced_responses
    join owners using (thread_key)
    group by session_id, branch
),
responses as (
    select
        session_id,
        sum(model_calls)::bigint as model_calls,
        sum(input_tokens)::bigint as input_tokens,
        sum(output_tokens)::bigint as output_tokens,
        sum(cache_read_tokens)::bigint as cache_read_tokens,
        sum(cache_write_tokens)::bigint as cache_write_tokens,
        sum(usd) as api_equivalent_usd,
        sum(lead_usd) as lead_api_equivalent_usd,
        arg_max(branch, (coalesce(usd, 0), model_calls, branch)) as branch,
        arg_max(version, last_call_at) as version,
        bool_or(lacks_counts) or bool_or(lacks_prices) and sum(usd) is not null as is_partial
    from by_branch
    group by session_id
),
worked_for as (
    select work.session_id, list(number) as numbers
    from by_branch as work
    join query_table(spans) as spans using (session_id)
    join raw.paths using (path)
    join pull_requests as pulls
        on pulls.branch = work.branch and coalesce(pulls.repository, pulls.project) = coalesce(paths.repository, paths.project)
    where last_call_at >= since and coalesce(first_call_at <= until, true)
    group by work.session_id
),
handed_over as (
    select session_id, count(*) as dispatches, bool_or(lacks_child) as lacks_child
    from raw.session_dispatches
    group by session_id
),
by_edited_file as (
    select
        session_id,
        if(kind = 'edit' and outcome = 'ok', file_path, null) as edited,
        count(*) as calls,
        count(*) filter (outcome = 'failed') as errors
    from raw.tool_uses
    left join raw.tool_results using (key)
    join owners using (thread_key)
    group by all
),
tools as (
    select session_id, sum(calls)::bigint as tool_calls, sum(errors)::bigint as tool_errors, arg_max(edited, (calls, edited)) as most_edited
    from by_edited_file
    group by session_id
),
marks as (
    select
        session_id,
        nullif(count(*) filter (kind = 'prompt'), 0) as turns,
        list(try_cast(name as bigint)) filter (kind = 'pull-request') as named_numbers,
        max(name) filter (kind = 'title') as title
    from (
        select thread_key, kind, null as name from raw.session_events
        union all
        select thread_key, kind, name from raw.session_names where kind in ('pull-request', 'title')
    )
    join owners using (thread_key)
    group by session_id
)
select
    session_id, source, started_at, spans.last_at, project, if(person is null, path, null) as path, agent,
    coalesce(model_calls, 0) as model_calls,
    input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, api_equivalent_usd, lead_api_equivalent_usd,
    coalesce(dispatches, 0) as dispatches,
    coalesce(tool_calls, 0) as tool_calls,
    coalesce(tool_errors, 0) as tool_errors,
    file,
    coalesce(repository, logged_repository) as repository,
    branch,
    if(named_numbers is null and numbers is null, null, list_sort(list_distinct(list_concat(named_numbers, numbers)))) as pull_requests,
    turns, version as client_version,
    concat_ws(
        ' · ', title, branch, '#' || array_to_string(pull_requests, ', #'), strftime(started_at, '%-d %b %H:%M'), parse_filename(most_edited)
    ) as label,
    coalesce(is_partial, false) or coalesce(lacks_child, false) as is_lower_bound,
    person
from query_table(spans) as spans
left join responses using (session_id)
left join worked_for using (session_id)
left join handed_over using (session_id)
left join tools using (session_id)
left join marks using (session_id)
left join raw.paths using (path)
left join raw.sources using (source_id)
