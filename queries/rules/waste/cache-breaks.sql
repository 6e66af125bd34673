-- title: The cache was lost while it was still fresh
-- severity: warn
-- needs: priced-calls
-- fix: Keep the model, the tools and the system prompt the same within a session.
-- private: none
-- opens: cause = 'cache rebuilds', source
-- resolved_when: has_fallen(earlier, (
-- resolved_when:     select sum(rebuild_usd) from window_contexts where rebuild_reason = earlier.subject and (earlier.evidence ->> 'source') = source
-- resolved_when: ), earlier.evidence ->> 'source') and (earlier.evidence ->> 'source') is not null
-- setting: cache_break_min_usd = 5 # The least that the rebuilds of one reason must have cost.
-- setting: cache_break_min_pct = 3 # The least share of all money in the window.
--
-- The cache holds a conversation only while its beginning stays the same. A change of model, of the tools on
-- offer or of the system prompt makes the next call pay for all of it again, and some gateways do not cache at
-- all. The stake is that surcharge. It is a note where nobody can avoid it, and where the log shows only what
-- came before the rebuild, or nothing. What a compaction or the cache's granularity costs is no break.
-- False positives: a switch to a better model that was worth it.
with total as (select sum(api_equivalent_usd) as total_usd from window_ledger),
by_reason as (
    select
        source,
        rebuild_reason as reason,
        sum(rebuild_usd) as usd,
        count(*) as calls,
        count(distinct session_id) as sessions,
        count(distinct person) as people, list(distinct person) as persons, list(distinct project) as projects,
        arg_max(struct_pack(session_id, ts, file, line), (rebuild_usd, call_id)) as worst
    from window_contexts
    where rebuild_reason not in ('idle', 'granularity', 'compaction') and rebuild_usd > 0
    group by all
),
judged as (
    select
        *,
        case
            when reason = 'no-cache' then coalesce(
                advice(source, 'turn_on_caching'),
                'Check that the provider or gateway supports prompt caching for this model, and that it is turned on.'
            )
            when reason in ('model-switch', 'model_changed')
                then 'Choose the model when a session starts. To change it, start a new session, or hand that part to a subagent.'
            when reason = 'client-upgrade' then 'Finish a long session before you upgrade the client, and start a new one afterwards.'
            when reason = 'resume' then 'Leave a long session open while you are still using it, since a resume sends it all again.'
            when reason = 'tools_changed' then 'Connect MCP servers and enable plugins before a session starts, and look for a server that keeps reconnecting.'
            when reason = 'system_changed' then 'Keep dates and other changing text out of what you add to the system prompt.'
            when reason = 'messages_changed' then 'Look for a hook or a proxy that rewrites earlier messages.'
        end as remedy
    from by_reason
)
select
    getvariable('scope') as project,
    reason as subject,
    source as identity,
    if(remedy is null, 'info', 'warn') as severity,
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
        when remedy is not null then remedy
        when reason = 'trimmed' then 'Nothing to change: the client takes things out of earlier messages by itself.'
        when reason in ('tool-search', 'slash-command', 'skill') then 'Nothing to change yet: the log shows what came before these rebuilds, but not what caused them.'
        else 'Nothing to change: the log does not show a cause that you could avoid.'
    end as fix,
    worst.file as file,
    worst.line as line,
    usd as at_stake_usd,
    source,
    calls,
    sessions,
    people,
    if(remedy is null, null, persons) as persons,
    projects
from judged, total
where usd >= greatest(getvariable('cache_break_min_usd'), total_usd * getvariable('cache_break_min_pct') / 100)
order by usd desc, source, reason
