-- title: The cache was lost while it was still fresh
-- severity: warn
-- needs: priced-calls
-- fix: Keep the model, the tools and the system prompt the same within a session.
-- private: none
-- resolved_when: false
-- setting: cache_break_min_usd = 5 # The least that the rebuilds of one reason must have cost.
-- setting: cache_break_min_pct = 3 # The least share of all money in the window.
--
-- The cache holds a conversation only while its beginning stays the same. A change of model, of the tools on
-- offer or of the system prompt makes the next call pay for all of it again, and some gateways do not cache at
-- all. The stake is that surcharge. Where the log gives no reason there is little to do, so that is a note.
-- False positives: a switch to a better model that was worth it.
with total as (select sum(api_equivalent_usd) as total_usd from window_ledger),
by_reason as (
    select
        source,
        rebuild_reason as reason,
        sum(rebuild_usd) as usd,
        -- Nearly every call sends a few kept tokens uncached, and that is no break.
        count(*) filter (rebuilt_tokens >= 1000) as calls,
        count(distinct session_id) filter (rebuilt_tokens >= 1000) as sessions,
        count(distinct person) filter (rebuilt_tokens >= 1000) as people,
        arg_max(struct_pack(session_id, ts, file, line), (rebuild_usd, call_id)) as worst
    from window_contexts
    where rebuild_reason <> 'idle' and rebuild_usd > 0
    group by all
)
select
    getvariable('scope') as project,
    reason as subject,
    source as identity,
    if(reason in ('unknown', 'unavailable', 'previous_message_not_found'), 'info', 'warn') as severity,
    format(
        '{} in {} {}, which cost {}, {} of the total. The most expensive was in session {} on {}',
        counted(calls, 'call'), counted(sessions, client_name(source) || ' session'),
        case reason
            when 'no-cache' then 'used no prompt cache at all (no-cache)'
            when 'model-switch' then 'rebuilt the cache after a change of model (model-switch)'
            when 'unknown' then 'rebuilt a cache that was still fresh, for an unknown reason'
            else format('rebuilt a cache that was still fresh ({})', reason)
        end,
        dollars(usd), percent(usd, total_usd), short_id(worst.session_id), short_day(worst.ts)
    ) as message,
    case
        when reason = 'no-cache'
            then coalesce(advice(source, 'turn_on_caching'), 'Check that the provider or gateway supports prompt caching for this model, and that it is turned on.')
        when reason in ('model-switch', 'model_changed')
            then 'Choose the model when a session starts. To change it, start a new session, or hand that part to a subagent.'
        when reason = 'tools_changed' then 'Connect MCP servers and enable plugins before a session starts, and look for a server that keeps reconnecting.'
        when reason = 'system_changed' then 'Keep dates and other changing text out of the system prompt, and upgrade the client between sessions.'
        when reason = 'messages_changed' then 'Look for a hook or a proxy that rewrites earlier messages.'
        else advice(source, 'explain_cache_misses')
    end as fix,
    worst.file as file,
    worst.line as line,
    usd as at_stake_usd,
    calls,
    sessions,
    people
from by_reason, total
where usd >= greatest(getvariable('cache_break_min_usd'), total_usd * getvariable('cache_break_min_pct') / 100)
order by usd desc, source, reason
