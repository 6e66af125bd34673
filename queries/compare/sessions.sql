-- One row per session in scope that began from $1 until $2. It has the four columns that make its stratum, the top
-- and the bottom of each metric's ratio, and counts that tell how often its log holds what a metric needs.
-- $3 narrows them to one agent. Dispatches that no transcript shows are grouped by agent and day, since their
-- failures come in runs, and no group spans the moment $4.
with calls as (
    select
        session_id as unit,
        min(ts) as began_at,
        min(person) as person,
        arg_min(project, ts) as project,
        arg_min(source, ts) as source,
        mode(model order by model) filter (not is_subagent) as model,
        sum(context_tokens) filter (is_start) as start_tokens_top,
        count(*) filter (is_start) as start_tokens_bottom,
        bool_or(is_start)::int as has_start,
        bool_or(is_first)::int as has_first_call,
        -- A call that writes a summary may be logged outside any turn, and is still part of what the prompts cost.
        if(bool_or(is_of_turn), sum(api_equivalent_usd) filter (is_of_turn or is_counted and stands_alone), null) as usd_per_turn_top,
        count(distinct turn) filter (is_counted and api_equivalent_usd is not null) as usd_per_turn_bottom,
        count(distinct turn) filter (is_counted) as turns,
        count(*) filter (is_of_turn) as turn_responses,
        turn_responses as calls_per_turn_top,
        turns as calls_per_turn_bottom,
        turns as interruption_rate_bottom,
        count(*) filter (is_counted) as responses,
        count(api_equivalent_usd) filter (is_counted) as priced_responses,
        count(api_equivalent_usd) filter (is_of_turn) as priced_turn_responses,
        count(duration_s) filter (is_of_turn) as timed_responses,
        count(*) filter (is_counted and is_lower_bound) as uncounted_responses
    from (
        select
            *,
            coalesce(agent = $3, true) as is_counted,
            is_counted and turn is not null as is_of_turn,
            coalesce(agent = $3, not is_subagent) and previous_call_id is null as is_first,
            is_first and prompt_bytes is not null and context_tokens > 0 as is_start
        from model_calls
        where in_scope(project) and in_source(source)
    )
    group by session_id
    having began_at >= $1::timestamptz and began_at < $2::timestamptz
),
tools_by_turn as (
    select
        session_id,
        turn,
        count(*) as tools,
        count(outcome) as ended,
        count(duration_s) filter (turn is not null) as timed,
        count(*) filter (outcome = 'failed') as failed,
        count(*) filter (outcome = 'ok') as succeeded,
        count(distinct coalesce(model_call_id, call_id)) filter (outcome = 'refused') as refusals
    from tool_calls
    where not is_wait and coalesce(agent = $3, true) and ts >= $1::timestamptz
    group by session_id, turn
),
-- An interruption reaches the lead and each of its children.
interruptions_by_turn as (
    select session_id, turn, count(*) as interruptions
    from session_events
    where kind = 'interruption' and coalesce(agent = $3, not is_subagent) and ts >= $1::timestamptz
    group by session_id, turn
),
tools as (
    select
        session_id as unit,
        sum(tools) as tools,
        sum(ended) as ended_tools,
        sum(timed) as timed_tools,
        sum(failed) as tool_error_rate_top,
        sum(failed + succeeded) as tool_error_rate_bottom,
        -- A refusal that ends the turn is also logged as an interruption, and counts once.
        sum(greatest(refusals, interruptions)) filter (turn is not null) as interruption_rate_top
    from tools_by_turn
    full join interruptions_by_turn using (session_id, turn)
    group by session_id
),
handed_over as (
    select
        if(is_subagent, session_id, concat_ws(' ', person, project, agent, ts::date, ts >= $4::timestamptz)) as unit,
        min(ts) as first_at,
        min(person) as first_person,
        min(project) as first_project,
        min(source) as first_source,
        min(agent) as first_agent,
        bool_or(is_subagent) as is_in_session,
        count(*) as dispatches,
        count(outcome) as ended_dispatches,
        count(*) filter (outcome = 'failed') as dispatch_failure_rate_top,
        count(*) filter (outcome in ('ok', 'failed')) as dispatch_failure_rate_bottom
    from dispatches_in_scope
    where coalesce(agent = $3, true) and ts >= $1::timestamptz and (is_subagent or ts < $2::timestamptz)
    group by unit
)
select
    unit,
    epoch_us(coalesce(began_at, first_at)) as began_us,
    coalesce(person, first_person, '') as person,
    coalesce(project, first_project, '') as project,
    coalesce(source, first_source) as source,
    -- A run that fails often names no model, so its agent stands for the model.
    coalesce(if(began_at is null, first_agent, model), '') as model,
    (began_at is not null)::double as sessions,
    coalesce(columns('_top$|_bottom$|^has_|^turns$|responses$|tools$|dispatches$'), 0)::double
from calls
left join tools using (unit)
full join handed_over using (unit)
where began_at is not null or not is_in_session
order by began_us, unit
