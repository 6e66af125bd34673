-- title: Session far more expensive than usual
-- severity: info
-- needs: session-history
-- fix: See where its money went with `retrolog show`.
-- private: none
-- opens: session = subject
-- resolved_when: false
-- setting: runaway_min_sessions = 8 # Other priced sessions that a project needs before one is judged.
-- setting: runaway_factor = 5 # How many times the project's median session makes a runaway.
-- setting: runaway_min_usd = 1 # The least that a runaway costs at API rates.
--
-- A session that costs many times the usual has often been looping, or dragging a huge context
-- along. Session costs have a long tail, so it must also be three times as costly as four in five of
-- the project's sessions, and be one of the three most expensive in the window. Checkouts of one repository, or
-- with one folder name, count together. It is a note, since the rules of the audit `waste` say what to change.
-- False positives: one long piece of work that was worth it.
with priced as (
    select
        *,
        coalesce(repository, parse_filename(project)) as codebase,
        row_number() over (order by last_at >= getvariable('since') desc, api_equivalent_usd desc, session_id) as rank
    from sessions_in_scope
),
usual as (
    select codebase, median(api_equivalent_usd) as median_usd, quantile_disc(api_equivalent_usd, 0.8) as high_usd
    from priced
    group by codebase
    having count(*) > getvariable('runaway_min_sessions')
)
select
    project,
    session_id as subject,
    format(
        'Session {} of {} came to {} at API rates, where this project''s usual session is {}',
        short_id(session_id), short_day(started_at), dollars(api_equivalent_usd), dollars(median_usd)
    ) as message,
    format('See where its money went with `retrolog show {}`.', short_id(session_id)) as fix,
    file,
    round(api_equivalent_usd, 4) as api_equivalent_usd,
    round(median_usd, 4) as median_usd,
    model_calls,
    (person is not null)::int as people
from priced
join usual using (codebase)
where last_at >= getvariable('since') and rank <= 3
    and priced.api_equivalent_usd > greatest(getvariable('runaway_factor') * median_usd, 3 * high_usd, getvariable('runaway_min_usd'))
order by priced.api_equivalent_usd desc, session_id
