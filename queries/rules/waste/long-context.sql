-- title: Sessions ran on with a very long context
-- severity: warn
-- needs: priced-calls
-- fix: Start a new session for each new task.
-- private: none
-- resolved_when: false
-- setting: long_context_min_usd = 5 # The least that the context above the threshold must have cost.
-- setting: long_context_min_pct = 5 # The least share of all money in the window.
-- setting: long_context_tokens = 100000 # Context above this counts as long.
--
-- Each call pays for the whole context again. The stake is what the part above the threshold cost, without
-- the surcharge for rebuilds. A session could have been cleared at a prompt that followed a commit, or else at
-- the first prompt that found it above the threshold.
-- False positives: one piece of work that really needed all of it.
with total as (select sum(api_equivalent_usd) as total_usd from window_ledger),
long_calls as (
    select *, (input_usd - rebuild_usd) * (1 - getvariable('long_context_tokens') / context_tokens) as usd
    from window_contexts
    where context_tokens > getvariable('long_context_tokens')
),
commits as (
    select distinct session_id, turn + 1 as turn, true as follows_commit
    from window_tool_calls
    where coalesce(outcome, 'ok') = 'ok' and contains(task, 'git commit')
),
by_turn as (
    select source, session_id, person, turn, sum(usd) as usd, max(context_tokens) as peak, arg_min(struct_pack(ts, context_tokens, file, line), ts) as opening
    from long_calls
    group by all
),
by_session as (
    select
        source, session_id, person, sum(usd) as usd, max(peak) as peak,
        arg_min(struct_pack(turn, opening, follows_commit), (follows_commit is null, is_crossing, turn)) as cut
    from (select *, turn = min(turn) over (partition by session_id) as is_crossing from by_turn)
    left join commits using (session_id, turn)
    group by all
),
by_source as (
    select
        source, sum(usd) as usd, count(*) as sessions, count(distinct person) as people,
        list(format('{} ({})', short_id(session_id), dollars(by_session.usd)) order by by_session.usd desc, session_id)[:3] as dearest,
        arg_max(struct_pack(session_id, cut), (by_session.usd, session_id)) as worst
    from by_session
    where by_session.usd is not null
    group by source
)
select
    getvariable('scope') as project,
    source as subject,
    format(
        '{} ran on above {} tokens of context, and the part above that cost {}, {} of the total. Most of all: {}',
        counted(sessions, client_name(source) || ' session'), thousands(getvariable('long_context_tokens')), dollars(usd), percent(usd, total_usd), in_words(dearest)
    ) as message,
    concat(
        coalesce(advice(source, 'start_afresh'), 'Start a new session'),
        ' when a task is done. Session ', short_id(worst.session_id), ' carried ', thousands(worst.cut.opening.context_tokens), ' tokens ',
        coalesce('in prompt ' || worst.cut.turn || ', ', ''), 'on ', short_day(worst.cut.opening.ts), strftime(worst.cut.opening.ts, ' at %H:%M'),
        if(worst.cut.follows_commit, ', right after a commit', ''), '; `retrolog show ', short_id(worst.session_id), '` draws its context.'
    ) as fix,
    worst.cut.opening.file as file,
    worst.cut.opening.line as line,
    usd as at_stake_usd,
    sessions,
    people
from by_source, total
where usd >= greatest(getvariable('long_context_min_usd'), total_usd * getvariable('long_context_min_pct') / 100)
order by usd desc, source
