-- One row per session in scope that began from $1 until $2, with the top and the bottom of each metric's
-- ratio. $3 narrows them to one agent. Dispatches that no transcript shows are grouped by agent and day,
-- since their failures come in runs.
with calls_of_all_clients as (
    select
        session_id as unit,
        min(ts) as began_at,
        arg_min(project, ts) as project,
        arg_min(source, ts) as source,
        sum(context_tokens) filter (is_start) as start_tokens,
        count(*) filter (is_start) as starts,
        sum(api_equivalent_usd) filter (is_counted and turn is not null) as usd_per_turn_top,
        count(distinct turn) filter (is_counted and api_equivalent_usd is not null) as usd_per_turn_bottom,
        count(distinct turn) filter (is_counted) as turns,
        count(*) filter (is_counted) as responses,
        count(*) filter (is_counted and api_equivalent_usd is null) as unpriced_responses,
        count(*) filter (is_counted and is_lower_bound) as uncounted_responses
    from (
        select
            *,
            coalesce(agent = $3, true) as is_counted,
            coalesce(agent = $3, not is_subagent) and previous_call_id is null and prompt_bytes is not null and context_tokens > 0 as is_start
        from model_calls
        where in_scope(project)
    )
    group by session_id
    having began_at >= $1::timestamptz and began_at < $2::timestamptz
),
-- The clients' own prompts differ far more than any change to a setup, so only the usual client's starts count.
usual as (
    select source as usual_source from calls_of_all_clients group by source order by sum(starts) desc, source limit 1
),
calls as (
    select
        *,
        if(source = usual_source, start_tokens, 0) as start_tokens_top,
        if(source = usual_source, starts, 0) as start_tokens_bottom
    from calls_of_all_clients, usual
),
tools as (
    select session_id as unit, count(*) filter (outcome = 'failed') as tool_error_rate_top, count(*) as tool_error_rate_bottom
    from tool_calls
    where outcome in ('ok', 'failed') and not is_wait and coalesce(agent = $3, true) and ts >= $1::timestamptz
    group by session_id
),
handed_over as (
    select
        if(is_subagent, session_id, concat_ws(' ', project, agent, ts::date, ts >= $4::timestamptz)) as unit,
        min(ts) as first_at,
        min(project) as first_project,
        bool_or(is_subagent) as is_in_session,
        count(*) filter (outcome = 'failed') as dispatch_failure_rate_top,
        count(*) as dispatch_failure_rate_bottom
    from dispatches_in_scope
    where outcome in ('ok', 'failed') and coalesce(agent = $3, true)
        and ts >= $1::timestamptz and (is_subagent or ts < $2::timestamptz)
    group by unit
)
select
    unit,
    began_at is not null as is_session,
    epoch_us(coalesce(began_at, first_at)) as began_us,
    coalesce(project, first_project, '') as project,
    coalesce(columns('_top$|_bottom$|^turns$|responses$'), 0)::double
from calls
left join tools using (unit)
full join handed_over using (unit)
where began_at is not null or not is_in_session
order by began_us, unit
