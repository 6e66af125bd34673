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
-- all. The stake is that surcharge. Where the log gives no reason, or the client trimmed the context by itself,
-- there is little to do, so that is a note. What a compaction or the cache's granularity costs is no break.
-- False positives: a switch to a better model that was worth it.
with total as (select sum(api_equivalent_usd) as total_usd from window_ledger),
by_reason as (
    select
        source,
        rebuild_reason as reason,
        sum(rebuild_usd) as usd,
        count(*) as calls,
        count(distinct session_id) as sessions,
        count(distinct person) as people,
        arg_max(struct_pack(session_id, ts, file, line), (rebuild_usd, call_id)) as worst
    from window_contexts
    where rebuild_reason not in ('idle', 'granularity', 'compaction') and rebuild_usd > 0
    group by all
)
select
    getvariable('scope') as project,
    reason as subject,
    source as identity,
    if(reason in ('unknown', 'unavailable', 'previous_message_not_found', 'trimmed'), 'info', 'warn') as severity,
    format(
        '{} in {} {}, which cost {}, {} of the total. The most expensive was in session {} on {}',
        counted(calls, 'call'), counted(sessions, client_name(source) || ' session'),
        case reason
            when 'no-cache' then 'used no prompt cache at all (no-cache)'
            when 'model-switch' then 'rebuilt the cache after a change of model (model-switch)'
            when 'unknown' then 'rebuilt a cache that was still fresh, for an unknown reason'
            else concat('rebuilt a cache that was still fresh', ' ' || rebuild_in_words(reason), ' (', reason, ')')
        end,
        dollars(usd), percent(usd, total_usd), short_id(worst.session_id), short_day(worst.ts)
    ) as message,
    case
        when reason = 'no-cache'
            then coalesce(advice(source, 'turn_on_caching'), 'Check that the provider or gateway supports prompt caching for this model, and that it is turned on.')
        when reason in ('model-switch', 'model_changed')
            then 'Choose the model when a session starts. To change it, start a new session, or hand that part to a subagent.'
        when reason = 'client-upgrade' then 'Upgrade the client between sessions, and start a new one afterwards.'
        when reason = 'resume' then 'Leave a long session open while you are still using it, since a resume sends it all again.'
        when reason = 'tool-search' then 'Ask for the tools that the work needs early, while the context is small, or upgrade to a client that loads them without a rebuild.'
        when reason in ('slash-command', 'skill') then 'Run skills and commands at the start of a session or in a subagent, and take the model and tool settings out of those that do not need them.'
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
