-- reads: logs
-- All money of the window's ledger, by cause. A session that the page has whole gives a row for each call. The calls
-- of any other are summed as far as the page's lists allow, and those of a session that it does not list have no session.
--
-- `entered_usd` is what the tokens that entered with a call cost from then on, by the method of raw.ledger_entries.
with placed as (
    from raw.calls_by_cause('window_steps')
    left join (select project, min(repository) as repository from raw.paths group by project) using (project)
),
calls as (
    select
        *,
        entered_rate - kept_rate + sum(scale * kept_rate) over (partition by stretch order by step desc rows unbounded preceding) / nullif(scale, 0) as onward_rate,
        if(is_total, unsplit_usd, api_equivalent_usd) as ledger_usd,
        cost_usd is not null or is_billed and has_all_sources() as is_spend
    from raw.with_pull_requests('placed')
)
select
    listed.session_id,
    coalesce(project, '(not placed)') as project, person, source, coalesce(agent, '(unknown)') as agent, branch,
    pull_request_name(pull_requests, if(has_several_repositories(), coalesce(repository, project), null)) as pull_request,
    ts::date::varchar as day, coalesce(model, '(unnamed)') as model, purpose_in_words(purpose) as purpose,
    coalesce(rebuild_in_words(rebuild_reason), rebuild_reason) as item,
    if(listed.session_id is null, null, turn) as turn,
    if(is_whole, dispatch_id, null) as dispatch_id,
    if(is_whole and is_total is not true, call_id, null) as call_id,
    count(if(is_total, null, 1)) as calls,
    bool_or(not is_spend and (is_lower_bound or api_equivalent_usd is null)) as is_lower_bound,
    sum(ledger_usd) as all_usd,
    sum(if(is_spend, ledger_usd, null)) as billed_usd,
    sum(cost_usd) as spend_usd,
    sum(written_usd) as output_usd,
    sum(columns('^(start|prompt|tool_result|own_output|summary|rebuild|fee|unsplit)_usd$')),
    min(ts) as called_at,
    -- The rest is of one call. DuckDB takes far longer over so many `filter` clauses than over `if`.
    bool_or(if(is_whole, is_subagent, null)) as is_subagent,
    bool_or(if(is_whole, step is not null and stands_alone is not true, null)) as is_in_conversation,
    bool_or(if(is_whole, is_compacted, null)) as is_compacted,
    bool_or(if(is_whole, rebuild_reason not in ('granularity', 'no-cache') and not is_compacted, null)) as is_rebuilt,
    min(if(is_whole, written_tokens, null)) as output_tokens,
    min(if(is_whole, columns('^(start|prompt|tool_result|own_output|summary|unsplit)_tokens$'), null)) as "\1_tokens",
    min(if(is_whole, columns('^entered_(prompt|tool_result|own_output|summary|unsplit)$'), null)) as "entered_\1_tokens",
    min(if(is_whole, (entered_prompt + entered_tool_result + entered_own_output + entered_summary + entered_unsplit) * onward_rate, null)) as entered_usd,
    min(if(is_whole and rebuild_reason = 'idle', gap_s, null)) as gap_s,
    min(if(is_whole, file, null)) as file,
    min(if(is_whole, line, null)) as line
from calls
left join window_listed_sessions as listed using (session_id)
group by all
order by session_id, dispatch_id nulls first, called_at, line, all_usd, call_id
