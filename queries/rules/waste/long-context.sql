-- title: Sessions ran on with a very long context
-- severity: warn
-- needs: priced-calls
-- fix: Have the context compacted sooner, where `retrolog tune` finds that this pays.
-- private: none
-- opens: source = subject
-- resolved_when: is_set_now(earlier, earlier.subject, '^compact-at') or has_fallen(earlier, (
-- resolved_when:     select sum((input_usd - rebuild_usd) * (1 - getvariable('long_context_tokens') / context_tokens)) from window_contexts
-- resolved_when:     where source = earlier.subject and context_tokens > getvariable('long_context_tokens')
-- resolved_when: ), earlier.subject)
-- setting: long_context_min_usd = 5 # The least that the context above the threshold must have cost.
-- setting: long_context_min_pct = 5 # The least share of all money in the window.
-- setting: long_context_tokens = 100000 # Context above this counts as long.
--
-- Each call pays for the whole context again. The stake is what the part above the threshold cost, without
-- the surcharge for rebuilds. Compacting costs money too, so the stake does not tell what it saves. It is a warning if an
-- earlier compaction is in the plan, a note if that would not pay, and left out if that is set already.
-- False positives: one piece of work that really needed all of it.
with total as (select sum(api_equivalent_usd) as total_usd from window_ledger),
long_calls as (
    select *, (input_usd - rebuild_usd) * (1 - getvariable('long_context_tokens') / context_tokens) as usd
    from window_contexts
    where context_tokens > getvariable('long_context_tokens')
),
by_session as (
    select source, session_id, person, min(project) as project, sum(usd) as usd, arg_min(struct_pack(file, line), (ts, call_id)) as crossing
    from long_calls
    group by all
),
by_source as (
    select
        source, sum(usd) as usd, count(*) as sessions, count(distinct person) as people, list(distinct project) as projects,
        list(format('{} ({})', short_id(session_id), dollars(by_session.usd)) order by by_session.usd desc, session_id)[:3] as dearest,
        arg_max(crossing, (by_session.usd, session_id)) as worst
    from by_session
    where by_session.usd is not null
    group by source
)
select
    getvariable('scope') as project,
    source as subject,
    if(is_planned, 'warn', 'info') as severity,
    format(
        '{} ran on above {} tokens of context, and the part above that cost {}, {} of the total. Most of all: {}',
        counted(sessions, client_name(source) || ' session'), thousands(getvariable('long_context_tokens')), dollars(usd), percent(usd, total_usd), in_words(dearest)
    ) || if(saving_usd > usd, '. Compacting can save more than that, since it also shrinks the rest of the context', '') as message,
    coalesce(fix, no_lever(source)) as fix,
    worst.file as file,
    worst.line as line,
    usd as at_stake_usd,
    saving_usd,
    saving_s,
    levers,
    sessions,
    people,
    projects
from by_source
cross join total
left join answers('^compact-at') using (source)
where is_set is not true and usd >= greatest(getvariable('long_context_min_usd'), total_usd * getvariable('long_context_min_pct') / 100)
order by usd desc, source
