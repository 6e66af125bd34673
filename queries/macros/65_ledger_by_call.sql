-- Splits the money of each call by cause. `steps` names a table with rows of raw.priced_steps.
create or replace macro raw.ledger_by_call(steps) as table
select
    ts, call_id, turn, session_id, dispatch_id, project, source, agent, branch, cause,
    if(cause = 'rebuild', rebuild_reason, null) as item, tokens, usd as api_equivalent_usd, person
from (
    select
        ts, if(is_total, null, call_id) as call_id, turn, session_id, dispatch_id, project, source, agent, branch, person, rebuild_reason,
        unnest(['start', 'prompt', 'tool-result', 'own-output', 'summary', 'rebuild', 'output', 'fee', 'unsplit']) as cause,
        unnest([start_tokens, prompt_tokens, tool_result_tokens, own_output_tokens, summary_tokens, 0, written_tokens, 0, unsplit_tokens]) as tokens,
        unnest([start_usd, prompt_usd, tool_result_usd, own_output_usd, summary_usd, rebuild_usd, written_usd, fee_usd, unsplit_usd]) as usd
    from raw.calls_by_cause(steps)
)
where tokens > 0 or usd > 1e-12
