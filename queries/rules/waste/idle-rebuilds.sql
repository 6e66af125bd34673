-- title: Sessions were resumed after their cache had expired
-- severity: warn
-- needs: priced-calls
-- fix: After a long break, start a new session unless the work needs the old context.
-- private: none
-- resolved_when: false
-- setting: idle_min_usd = 5 # The least that the rebuilds must have cost.
-- setting: idle_min_pct = 3 # The least share of all money in the window.
--
-- A provider keeps a conversation in its prompt cache for five minutes or an hour. The first call after a
-- longer break sends the whole context again at the full price. The stake is that surcharge. Where the
-- provider offers both lifetimes, the real calls are replayed under the hour: breaks of up to an hour would
-- then be free, and every write would cost the higher rate. The replay assumes the same calls at the same times.
-- False positives: a long context that was worth paying for again.
with total as (select sum(api_equivalent_usd) as total_usd from window_ledger),
calls as (
    select
        *,
        rebuild_reason is not distinct from 'idle' as is_idle,
        is_idle and lifetime_s < gap_s and gap_s <= 3600 and cache_write_1h_rate > cache_write_5m_rate as is_avoidable,
        greatest(cache_write_tokens - cache_write_1h_tokens - if(is_avoidable, rebuilt_tokens, 0), 0)
            * (cache_write_1h_rate - cache_write_5m_rate) as dearer_writes_usd
    from window_contexts
),
by_source as (
    select
        source,
        sum(rebuild_usd) filter (is_idle) as usd,
        count(*) filter (is_idle) as breaks,
        count(distinct session_id) filter (is_idle) as sessions,
        count(distinct person) filter (is_idle) as people,
        median(gap_s) filter (is_idle) as median_gap_s,
        coalesce(sum(rebuild_usd) filter (is_avoidable and not is_subagent), 0) - sum(dearer_writes_usd) filter (not is_subagent) as lead_gain_usd,
        coalesce(sum(rebuild_usd) filter (is_avoidable and is_subagent), 0) - sum(dearer_writes_usd) filter (is_subagent) as child_gain_usd,
        arg_max(struct_pack(session_id, ts, gap_s, rebuilt_tokens, file, line), (rebuild_usd, call_id)) filter (is_idle and rebuild_usd > 0) as worst
    from calls
    group by source
),
judged as (
    select
        *,
        greatest(lead_gain_usd, child_gain_usd) as gain_usd,
        advice(source, if(gain_usd = lead_gain_usd, 'cache_for_an_hour', 'cache_subagents_for_an_hour')) as lengthening,
        lengthening is not null and gain_usd >= greatest(1, usd / 10) as hour_is_cheaper
    from by_source, total
    where usd >= greatest(getvariable('idle_min_usd'), total_usd * getvariable('idle_min_pct') / 100)
)
select
    getvariable('scope') as project,
    source as subject,
    format(
        'Rebuilding the cache after {} in {} cost {}, {} of the total. The usual break was {}. After the most expensive one, session {} sent {} tokens again on {}',
        counted(breaks, 'break'), counted(sessions, client_name(source) || ' session'), dollars(usd), percent(usd, total_usd), span(median_gap_s),
        short_id(worst.session_id), thousands(worst.rebuilt_tokens), short_day(worst.ts)
    ) as message,
    case
        when hour_is_cheaper
            then format('{} Replayed with that lifetime, the same calls cost {} less, with its costlier writes.', lengthening, dollars(gain_usd))
        when lengthening is not null then concat('A longer cache lifetime would not have paid for itself. ', advice(source, 'take_a_break'))
        else advice(source, 'take_a_break')
    end as fix,
    worst.file as file,
    worst.line as line,
    usd as at_stake_usd,
    breaks,
    sessions,
    people,
    round(median_gap_s) as median_gap_s,
    if(hour_is_cheaper, round(gain_usd, 2), null) as replayed_saving_usd
from judged
order by usd desc, source
