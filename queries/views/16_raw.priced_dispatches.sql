-- The dispatches that sessions made, each with the tokens and the price of its child.
with child_totals as (
    select
        thread_key,
        arg_max(model, coalesce(output_tokens, 0)) as main_model,
        sum(input_tokens)::bigint as input_tokens,
        sum(output_tokens)::bigint as output_tokens,
        sum(cache_read_tokens)::bigint as cache_read_tokens,
        sum(cache_write_5m_tokens + cache_write_1h_tokens)::bigint as cache_write_tokens,
        sum(api_equivalent_usd) as api_equivalent_usd,
        bool_or(is_lower_bound or is_output_only is true) or count(api_equivalent_usd) between 1 and count(*) - 1 as is_partial
    from raw.priced_responses
    where in_child
    group by thread_key
)
select
    * exclude (thread_key, model, main_model, is_partial),
    coalesce(finished_at, started_at) as ts,
    coalesce(main_model, model) as model,
    coalesce(is_partial, lacks_child, false) as is_lower_bound,
    outcome is not null as is_subagent,
    line as log_order
from raw.session_dispatches
left join child_totals using (thread_key)
