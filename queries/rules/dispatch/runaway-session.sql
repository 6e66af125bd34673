-- title: Session far dearer than usual
-- severity: warn
-- needs: session-history
-- fix: See what the session did; start afresh between tasks, and hand long searches to a subagent.
-- setting: runaway_min_sessions = 8 # Other priced sessions that a project needs before one is judged.
-- setting: runaway_factor = 5 # How many times the project's median session makes a runaway.
-- setting: runaway_min_usd = 1 # The least that a runaway costs at API rates.
--
-- A session that costs many times the usual has often been looping, or dragging a huge context
-- along. Session costs have a long tail, so it must also be three times as dear as four in five of
-- the project's sessions.
-- False positives: one long piece of work that was worth it.
with priced as (
    from sessions
    where in_scope(project) and api_equivalent_usd is not null and started_at < getvariable('until')
),
usual as (
    select project, median(api_equivalent_usd) as median_usd, quantile_disc(api_equivalent_usd, 0.8) as high_usd
    from priced
    group by project
    having count(*) > getvariable('runaway_min_sessions')
)
select
    project,
    session_id as subject,
    format(
        'Session {} of {} came to {} at API rates, where this project''s usual session is {}',
        left(session_id, 8), short_day(started_at), dollars(api_equivalent_usd), dollars(median_usd)
    ) as message,
    file,
    round(api_equivalent_usd, 4) as api_equivalent_usd,
    round(median_usd, 4) as median_usd,
    model_calls
from priced
join usual using (project)
where last_at >= getvariable('since')
    and priced.api_equivalent_usd > greatest(getvariable('runaway_factor') * median_usd, 3 * high_usd, getvariable('runaway_min_usd'))
order by priced.api_equivalent_usd desc, session_id
