-- title: Context by call
-- kind: line
-- units: Tokens sent with each of the lead's calls
-- about: How the context grew in the three most expensive sessions, with rebuilds of the cache and compactions marked.
-- reads: logs
-- empty: No model calls in this window
--
-- It has no section, since the report has each session's timeline. A row without a value follows each mark, so that marks are drawn as dots.
with dearest as (
    select session_id, sum(input_usd) as usd from window_contexts group by session_id order by usd desc nulls last, session_id limit 3
),
calls as (
    select
        short_id(session_id) as session, usd, context_tokens,
        row_number() over (partition by session_id order by ts, line) as call,
        case when is_compacted then 'compaction' when rebuilt_tokens > kept_tokens / 2 and rebuild_reason <> 'no-cache' then 'cache rebuild' end as mark
    from window_contexts
    join dearest using (session_id)
    where not is_subagent
)
select call, series, tokens
from (
    select call, session as series, context_tokens as tokens, usd from calls
    union all
    select unnest([call, call + 0.5]), mark, unnest([context_tokens, null]), null from calls where mark is not null
)
order by usd desc nulls last, series, call
