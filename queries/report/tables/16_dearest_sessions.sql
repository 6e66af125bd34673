-- section: Where the money went
-- title: Most expensive sessions
-- about: The ten sessions with the highest API equivalent inside the window, subagents included. `retrolog show SESSION` explains one.
-- opens: session = session_id
-- all: list = 'session'
-- reads: logs
-- only in JSON: session_id, responses, client, started_at, by_lead_pct
with without_calls as (
    select session_id, count(*) as silent_subagents, bool_or(lacks_transcript) as lacks_transcript
    from window_dispatches
    where is_subagent and dispatch_id not in (select dispatch_id from window_steps where dispatch_id is not null)
    group by session_id
),
dearest as materialized (
    select
        session_id,
        case when getvariable('scope') is null then short_name(arg_min(project, ts)) end as project,
        any_value(source) as client,
        min(ts) as started_at,
        count(*) as responses,
        count(*) filter (not is_total) as calls,
        count(distinct dispatch_id) + coalesce(min(silent_subagents), 0) as subagents,
        100.0 * coalesce(sum(api_equivalent_usd) filter (agent = 'lead'), 0) / nullif(sum(api_equivalent_usd), 0) as by_lead_pct,
        sum(api_equivalent_usd) as api_equivalent_usd,
        unpriced_pct(is_unpriced) as unpriced_pct,
        bool_or(lacks_dollars or lacks_transcript is true) as is_lower_bound,
        100.0 * sum(api_equivalent_usd) / nullif(sum(sum(api_equivalent_usd)) over (), 0) as of_all_sessions_pct
    from window_usage
    left join without_calls using (session_id)
    where not is_run
    group by session_id
    order by sum(api_equivalent_usd) desc nulls last, session_id
    limit 10
),
-- Forty points are enough for a thumbnail, and each is the highest of its calls.
curves as (
    select session_id, list(tokens order by part) as context_curve
    from (
        select session_id, part, max(context_tokens) as tokens
        from (
            select session_id, context_tokens, ntile(40) over (partition by session_id order by ts, line) as part
            from window_contexts
            semi join dearest using (session_id)
            where not is_subagent
        )
        group by session_id, part
    )
    group by session_id
)
select short_id(session_id) as session, label, context_curve, dearest.* exclude (session_id), session_id
from dearest
left join (select session_id, label from window_sessions) using (session_id)
left join curves using (session_id)
order by api_equivalent_usd desc nulls last, session_id
