-- Follows the context from call to call, for every conversation that has a call between `since` and
-- `until` in `scope`. A row is one call; `pays` is false for one that is only there as history.
--
-- A chain is an unbroken line of calls. A fork's chain opens with the calls that it copied, so the work
-- grows with the size of the logs and no faster. Only numbers go through the sorts; the names are joined on afterwards.
create or replace macro raw.context_steps(since, until, scope) as table
with recursive
links as materialized (
    select
        hash(call_id) as call,
        if(previous_call_id is null, null, hash(previous_call_id)) as linked_call,
        hash(thread_id) as thread,
        ts >= since and coalesce(scope is null or project = scope or starts_with(project, scope || '/'), false) as pays,
        coalesce(stands_alone, false) as is_alone, ts, line, context_tokens, output_bytes, hash(model) as model_hash,
        cache_read_tokens + cache_write_tokens > 0 as uses_cache,
        if(cache_write_tokens > 0, cache_write_1h_tokens > 0, null) as writes_an_hour
    from model_calls
    where ts < until
),
crossings as materialized (
    select distinct later.thread, earlier.thread as earlier_thread
    from links as later
    join links as earlier on earlier.call = later.linked_call
    where later.thread <> earlier.thread
),
needed_threads(thread) as (
    select thread from links where pays
    union
    select earlier_thread from needed_threads join crossings using (thread)
),
ordered as (
    select
        *,
        row_number() over in_thread as seq,
        -- Rows from before calls were linked follow each other by time.
        seq = 1 or is_alone or coalesce(linked_call <> lag(call) over in_thread, false) as opens_chain
    from links
    semi join needed_threads using (thread)
    window in_thread as (partition by thread, is_alone order by ts, line, call)
),
calls as materialized (
    select *, hash(thread, is_alone, max(if(opens_chain, seq, 0)) over (partition by thread, is_alone order by seq rows unbounded preceding)) as chain
    from ordered
),
forks as materialized (
    select later.chain, earlier.chain as parent, earlier.seq as last_seq
    from calls as later
    join calls as earlier on earlier.call = later.linked_call
    where later.opens_chain
),
-- The limit only guards against links that go round in a circle.
lineage(chain, ancestor, last_seq, depth) as (
    select distinct chain, chain, 9223372036854775807, 0 from calls where pays
    union all
    select lineage.chain, forks.parent, forks.last_seq, depth + 1
    from lineage
    join forks on forks.chain = lineage.ancestor
    where depth < 200 and forks.parent <> lineage.chain
),
stepped as (
    select
        call, lineage.chain,
        pays and depth = 0 as pays,
        row_number() over in_chain as step,
        lag(call) over in_chain as previous_call,
        lag(context_tokens) over in_chain as previous_context_tokens,
        lag(output_bytes) over in_chain as previous_output_bytes,
        (epoch_us(ts) - lag(epoch_us(ts)) over in_chain) / 1e6 as gap_s,
        model_hash <> lag(model_hash) over in_chain as switches_model,
        min(context_tokens) over so_far as start_tokens,
        bool_or(uses_cache) over so_far as has_cache,
        last_value(writes_an_hour ignore nulls) over (in_chain rows between unbounded preceding and 1 preceding) as lives_an_hour
    from lineage
    join calls on calls.chain = lineage.ancestor
    where seq <= last_seq and context_tokens > 0
    window
        in_chain as (partition by lineage.chain order by depth desc, seq),
        so_far as (in_chain rows unbounded preceding)
),
split as (
    select
        *,
        step > 1 and (coalesce(follows_compaction, false) or context_tokens < 0.7 * previous_context_tokens) as is_compacted,
        case when step = 1 then 0 when is_compacted then start_tokens else least(previous_context_tokens, context_tokens) end as kept_tokens,
        greatest(kept_tokens - cache_read_tokens, 0) as rebuilt_tokens,
        (input_usd - cache_read_tokens * cache_read_rate) / nullif(context_tokens - cache_read_tokens, 0) as unread_rate,
        -- A card on which reading costs more than not reading must not make any share negative.
        if(unread_rate < cache_read_rate, unread_rate, cache_read_rate) as kept_rate,
        if(lives_an_hour, 3600, 300) as lifetime_s
    from (
        select
            hash(call_id) as call, coalesce(stands_alone, false) as is_alone,
            call_id, previous_call_id, thread_id, session_id, dispatch_id, project, source, agent, branch, person, is_subagent, turn, ts, model,
            context_tokens, cache_read_tokens, cache_write_tokens, cache_write_1h_tokens, output_bytes, prompt_bytes,
            follows_compaction, cache_miss_reason, input_usd, cache_read_rate, cache_write_5m_rate, cache_write_1h_rate, file, line
        from model_calls
        where ts < until
    )
    join stepped using (call)
)
select
    * exclude (call, switches_model, unread_rate, has_cache, lives_an_hour, follows_compaction, cache_miss_reason),
    rebuilt_tokens * (coalesce(unread_rate, kept_rate) - kept_rate) as rebuild_usd,
    if(step = 1, input_usd, start_tokens * kept_rate) as start_usd,
    case
        when rebuilt_tokens = 0 then null
        when not has_cache then 'no-cache'
        when switches_model then 'model-switch'
        when gap_s > lifetime_s then 'idle'
        else coalesce(cache_miss_reason, 'unknown')
    end as rebuild_reason
from split
