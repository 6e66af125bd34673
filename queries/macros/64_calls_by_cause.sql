-- Splits the tokens and the money of each call by cause, as a column for each. `steps` names a table with rows of
-- raw.priced_steps, which have the columns of the start and of the rebuild already.
create or replace macro raw.calls_by_cause(steps) as table
select
    *,
    carried_prompt + entered_prompt as prompt_tokens,
    carried_tool_result + entered_tool_result as tool_result_tokens,
    carried_own_output + entered_own_output as own_output_tokens,
    carried_summary + entered_summary as summary_tokens,
    if(is_total, 0, output_tokens) as written_tokens,
    coalesce(carried_unsplit + entered_unsplit, coalesce(input_tokens, 0) + coalesce(cache_read_tokens, 0) + coalesce(cache_write_tokens, 0))
        + if(is_total, coalesce(output_tokens, 0), 0) as unsplit_tokens,
    carried_prompt * kept_rate + entered_prompt * entered_rate as prompt_usd,
    carried_tool_result * kept_rate + entered_tool_result * entered_rate as tool_result_usd,
    carried_own_output * kept_rate + entered_own_output * entered_rate as own_output_usd,
    carried_summary * kept_rate + entered_summary * entered_rate as summary_usd,
    if(is_total, null, output_usd) as written_usd,
    if(is_total or api_equivalent_usd is null, null, fees_usd) as fee_usd,
    case
        when is_total is not true then coalesce(carried_unsplit * kept_rate + entered_unsplit * entered_rate, input_usd)
        when not is_billed and cost_usd is null then api_equivalent_usd
    end as unsplit_usd
from query_table(steps)
