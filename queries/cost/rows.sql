-- `cost`: finished dispatches and all usage, grouped by $1, from the source $2 or from all.
-- One source alone gives up nothing to another, so of `usage` it reads only what no other table has.
-- Only a call has a purpose, so that grouping reads the calls in place of their rows of `usage`.
with calls as (
    select
        source, calls.ts, project, repository, session_id, person, branch, skill, agent, source as runtime, model, purpose,
        input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, est_output_tokens,
        cost_usd, is_lower_bound, is_unbilled and calls.api_equivalent_usd is null as is_unpriced,
        if(is_unbilled, calls.api_equivalent_usd, null) as api_equivalent_usd,
        if(is_unbilled, output_usd, null) as output_usd,
        if(is_unbilled, est_unlogged_usd, null) as est_unlogged_usd,
        false as is_run, false as is_total
    from (select *, cost_usd is null and ($2 is not null or not is_billed) as is_unbilled from raw.calls) as calls
    left join (select path, repository from raw.paths) using (path)
    left join (select key, ts, purpose from raw.steps where $1 = 'purpose') as steps on steps.key = calls.key and steps.ts = calls.ts
    where calls.is_total is not true and in_scope(project) and in_window(calls.ts)
        and ($2 is null and $1 = 'purpose' or source = $2)
),
work as (
    from window_usage where if($2 is null, $1 <> 'purpose' or is_run or is_total, is_total and source = $2)
    union all by name
    from calls
    union all by name
    select
        source, ts, project, repository, session_id, person, branch, agent, runtime, model,
        input_tokens, output_tokens, cache_read_tokens, cache_write_tokens,
        cost_usd, api_equivalent_usd, is_lower_bound, cost_usd is null and api_equivalent_usd is null as is_unpriced,
        true as is_run
    from window_dispatches
    where not is_subagent and outcome in ('ok', 'failed') and source = $2
),
-- A dispatch belongs to the skill under which it was handed over.
skills as (
    select source || ':' || call_id as dispatch_id, skill
    from tool_calls
    where $1 = 'skill' and kind in ('dispatch', 'skill')
),
pulls as materialized (from pull_requests where $1 = 'pr'),
-- Numbers repeat between repositories, so where there are several, each is named.
several as (
    select count(distinct coalesce(repository, project)) > 1 as has_repositories from pulls where in_scope(project)
),
-- A subagent's calls have purposes of their own, so its dispatch belongs to no one purpose.
handed_over as (
    select *, outcome in ('ok', 'failed', 'killed') and not ($1 = 'purpose' and is_subagent) as has_ended from window_dispatches
),
runs as (
    select
        case $1
            when 'runtime' then runtime when 'agent' then agent when 'model' then model when 'project' then project
            when 'person' then person when 'branch' then branch when 'session' then session_id when 'skill' then coalesce(skill, '(none)')
            when 'pr' then coalesce(pull_request_name(pull_requests, if(has_repositories, coalesce(repository, project), null)), '(none)')
            when 'purpose' then '(not split)'
            when 'week' then strftime(ts::date, '%G-W%V') else ts::date::varchar
        end as key,
        count(*) filter (has_ended) as count,
        count(*) filter (outcome = 'ok') as ok,
        sum(duration_s) filter (has_ended) as total_duration_s,
        sum(est_input_tokens) filter (has_ended) as total_in_tokens,
        sum(est_output_tokens) filter (has_ended) as total_out_tokens,
        bool_or(billing is not null and has_ended) as has_billing,
        bool_or(is_subagent) as has_transcripts,
        count(*) filter (lacks_transcript) as missing_transcripts
    from raw.with_pull_requests('handed_over', pulls := 'pulls')
    cross join several
    left join skills using (dispatch_id)
    where (has_ended or lacks_transcript) and coalesce(source = $2, true)
    group by key
),
used as (
    select
        case $1
            when 'runtime' then runtime when 'agent' then agent when 'model' then model when 'project' then project
            when 'person' then person when 'branch' then branch when 'session' then session_id when 'skill' then coalesce(skill, '(none)')
            when 'pr' then coalesce(pull_request_name(pull_requests, if(has_repositories, coalesce(repository, project), null)), '(none)')
            when 'purpose' then if(is_run or is_total, '(not split)', purpose)
            when 'week' then strftime(ts::date, '%G-W%V') else ts::date::varchar
        end as key,
        sum(input_tokens) as input,
        sum(output_tokens) as output,
        sum(cache_read_tokens) as cache_read,
        sum(cache_write_tokens) as cache_creation,
        sum(cost_usd) as usd,
        sum(api_equivalent_usd) as api_equivalent_usd,
        bool_or(not is_run) as has_transcripts,
        shortfall(is_run, is_unpriced, is_lower_bound, api_equivalent_usd, output_usd, est_unlogged_usd, output_tokens, est_output_tokens) as shortfall,
        list(distinct coalesce(model, '(unnamed)')) filter (lacks_rates(is_run, is_unpriced, input_tokens, output_tokens)) as unpriced_models
    from raw.with_pull_requests('work', pulls := 'pulls')
    cross join several
    group by key
),
labels as (
    select session_id, min(label) as label from sessions where $1 = 'session' group by session_id
)
select
    coalesce(runs.key, used.key, '(unknown)') as key,
    if($1 = 'purpose' and coalesce(runs.key, used.key) <> '(not split)', purpose_in_words(used.key), label) as label,
    coalesce(count, 0) as count,
    coalesce(ok, 0) as ok,
    coalesce(count - ok, 0) as fail,
    round(coalesce(total_duration_s, 0), 6) as total_duration_s,
    coalesce(total_in_tokens, 0) as total_in_tokens,
    coalesce(total_out_tokens, 0) as total_out_tokens,
    {
        input: coalesce(input, 0),
        output: coalesce(output, 0),
        cache_read: coalesce(cache_read, 0),
        cache_creation: coalesce(cache_creation, 0),
        total: coalesce(input, 0) + coalesce(output, 0) + coalesce(cache_read, 0) + coalesce(cache_creation, 0)
    } as tokens,
    nullif(round(usd, 6), 0) as usd,
    nullif(round(api_equivalent_usd, 6), 0) as api_equivalent_usd,
    coalesce(has_billing, false) as has_billing,
    coalesce(runs.has_transcripts, false) or coalesce(used.has_transcripts, false) as has_transcripts,
    shortfall,
    coalesce(missing_transcripts, 0) as missing_transcripts,
    coalesce(unpriced_models, []) as unpriced_models
from runs
full join used on runs.key is not distinct from used.key
left join labels on labels.session_id = coalesce(runs.key, used.key)
