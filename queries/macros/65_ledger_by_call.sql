-- Splits the money of each call by cause. `steps` names a table with rows of raw.priced_steps.
create or replace macro raw.ledger_by_call(steps) as table
select
    ts, call_id, turn, session_id, dispatch_id, project, source, agent, branch, cause,
    if(cause = 'rebuild', rebuild_reason, null) as item, tokens, usd as api_equivalent_usd, person
from (
    select
        ts, if(is_total, null, call_id) as call_id, turn, session_id, dispatch_id, project, source, agent, branch, person, rebuild_reason,
        unnest(['start', 'prompt', 'tool-result', 'own-output', 'summary', 'rebuild', 'output', 'fee', 'unsplit']) as cause,
        unnest([
            start_tokens,
            carried_prompt + entered_prompt,
            carried_tool_result + entered_tool_result,
            carried_own_output + entered_own_output,
            carried_summary + entered_summary,
            0,
            if(is_total, 0, output_tokens),
            0,
            coalesce(carried_unsplit + entered_unsplit, coalesce(input_tokens, 0) + coalesce(cache_read_tokens, 0) + coalesce(cache_write_tokens, 0))
                + if(is_total, coalesce(output_tokens, 0), 0)
        ]) as tokens,
        unnest([
            start_usd,
            carried_prompt * kept_rate + entered_prompt * entered_rate,
            carried_tool_result * kept_rate + entered_tool_result * entered_rate,
            carried_own_output * kept_rate + entered_own_output * entered_rate,
            carried_summary * kept_rate + entered_summary * entered_rate,
            rebuild_usd,
            if(is_total, null, output_usd),
            if(is_total or api_equivalent_usd is null, null, fees_usd),
            case
                when is_total is not true then coalesce(carried_unsplit * kept_rate + entered_unsplit * entered_rate, input_usd)
                when not is_billed and cost_usd is null then api_equivalent_usd
            end
        ]) as usd
    from query_table(steps)
)
where tokens > 0 or usd > 1e-12
