-- section: Where the money went
-- title: Plan windows
-- about: How much of each window of a plan was used, by the client's own reading for the whole account. The money, causes and sessions are those of this report's calls in that window, and a row opens the first of those sessions.
-- reads: logs
-- only_if: exists (from raw.rate_limits where resets_at > getvariable('since') and ts < getvariable('until'))
-- opens: session = session_id
-- figure: used_pct
-- shown: 24
-- only in JSON: source, window_s, session_id
with levels as materialized (
    select
        *,
        hash(source, person, plan, name, window_s) as allowance,
        -- The logged end moves by a few seconds from call to call.
        resets_at > lag(resets_at) over (partition by allowance order by resets_at, ts) + interval 10 minute as is_next_window
    from rate_limits
    where in_source(source) and window_s > 0 and resets_at > getvariable('since') and ts < getvariable('until')
),
windows as materialized (
    select
        allowance, source, person, plan, name, window_s,
        max(used_pct) as used_pct, max(resets_at) as resets_at, min(resets_at) - to_seconds(window_s) as opens_at,
        bool_or(in_scope(project) and in_window(ts)) as was_logged_here
    from (select *, count_if(is_next_window is true) over (partition by allowance order by resets_at) as number from levels)
    group by allowance, source, person, plan, name, window_s, number
    having max(used_pct) > 0
),
-- A session that logs another plan or limit draws on that one.
drawing as (
    select allowance, ts, session_id, cause, api_equivalent_usd, call_id in (select call_id from window_steps where is_lower_bound) as lacks_counts
    from raw.ledger_by_call('window_steps') as calls
    join (select distinct allowance, source, person, plan, name from windows) as allowances
        on allowances.source = calls.source and allowances.person is not distinct from calls.person
    left join (select session_id, list(distinct hash(plan, name)) as logged from levels group by session_id) using (session_id)
    where coalesce(list_contains(logged, hash(plan, name)), true)
),
-- A window that is reset early ends when the next one opens.
spent as materialized (
    select
        windows.allowance, opens_at, session_id, cause, sum(api_equivalent_usd) as usd,
        bool_or(lacks_counts or api_equivalent_usd is null) as is_short
    from drawing
    asof join windows on windows.allowance = drawing.allowance and ts >= opens_at
    where ts < resets_at
    group by all
),
shares as (
    select
        allowance, opens_at, session_id, cause, grouping(cause) = 1 as is_session, sum(usd) as part_usd, bool_or(is_short) as is_short,
        sum(sum(usd)) over (partition by allowance, opens_at, grouping(cause)) as total_usd,
        format('{:.0f}%', 100 * part_usd / nullif(total_usd, 0)) as share,
        row_number() over (partition by allowance, opens_at, grouping(cause) order by sum(usd) desc nulls last, session_id, cause) as rank
    from spent
    group by grouping sets ((allowance, opens_at, session_id), (allowance, opens_at, cause))
),
leading_parts as (
    select
        allowance, opens_at, max(total_usd) as api_equivalent_usd, bool_or(is_short) is true as is_lower_bound,
        string_agg(cause_in_words(cause) || ' ' || share, ', ' order by rank) filter (not is_session and rank <= 3) as causes,
        string_agg(short_id(session_id) || ' ' || share, ', ' order by rank) filter (is_session and rank <= 2)
            || if(count_if(is_session) > 2, format(' and {} more', count_if(is_session) - 2), '') as sessions,
        arg_min(session_id, rank) filter (is_session) as session_id
    from shares
    group by allowance, opens_at
)
select
    concat_ws(
        ', ', client_name(source), if(name <> source, name, null),
        case window_s when 18000 then 'five hours' when 604800 then 'week' else span(window_s) end
    ) as "window",
    person, resets_at, used_pct, api_equivalent_usd, is_lower_bound, causes, sessions, source, window_s, session_id
from windows
left join leading_parts using (allowance, opens_at)
where was_logged_here or session_id is not null
order by window_s desc, source, person, resets_at, allowance
