-- Decides which of the candidates go, and leaves them in `doomed`.
create or replace temp table judged_sources as
with by_threads as (
    select source_id, bool_and(is_in_project(project)) as is_projects
    from raw.threads
    join raw.logged_paths as paths using (path)
    group by source_id
),
slugs as (
    select list(slug(folder)) as slugs from project_folders
)
select
    source_id,
    holds_needle(file) as has_needle,
    coalesce(is_projects or names_project(file) or list_has_any(string_split(file, '/'), slugs), false) as is_projects
from raw.sources
cross join slugs
left join by_threads using (source_id)
qualify row_number() over (partition by source_id order by file nulls last) = 1;

-- A finding may quote anything in its run's window.
create or replace temp table run_times as
select rowid as row_id, result_id, least(ran_at, coalesce(since, '-infinity')) as ts from raw.runs;

create or replace temp table result_times as
select result_id, max(ts) as ts from run_times group by result_id;

-- A dispatch's child, and the key that the dispatch is known by.
create or replace temp table dispatched_threads as
select thread_key, ('0x' || split_part(dispatch_id, ':', 2))::ubigint as dispatch_key
from raw.session_dispatches
where thread_key is not null;

-- Rows with one `unit` go or stay together: a start with its finish and its budget violation, and a
-- call with its result, its child and the word of that child's end. Half of a unit would look unfinished.
create or replace temp table judged as
select
    candidates.table_name, candidates.row_id, candidates.key, candidates.source_id, candidates.result_id,
    candidates.project, candidates.path,
    case when table_name = 'raw.threads' then candidates.key else candidates.thread_key end as own_thread,
    coalesce(
        case when table_name in ('raw.threads', 'raw.endings') then dispatch_key end,
        case when table_name = 'raw.endings' then candidates.launch_key end,
        partner_key, candidates.key, hash(table_name, candidates.row_id)
    ) as unit,
    coalesce(run_times.ts, result_times.ts, candidates.ts) as ts,
    is_in_project(coalesce(candidates.project, paths.project)) as is_placed_in_project,
    has_project_name or coalesce(sources.is_projects, false) as seems_in_project,
    -- The public tables show a row with its file, its project and its session.
    candidates.has_needle
        or coalesce(sources.has_needle, false)
        or holds_needle(concat_ws(chr(31), paths.root, paths.project, paths.repository, session_id, child_id, agent)) as has_needle
from candidates
left join raw.threads on threads.key = candidates.thread_key
left join raw.logged_paths as paths on paths.path = coalesce(candidates.path, threads.path)
left join judged_sources as sources on sources.source_id = candidates.source_id
left join dispatched_threads on dispatched_threads.thread_key = coalesce(candidates.thread_key, candidates.key)
left join (select 'raw.runs' as table_name, row_id, ts from run_times) as run_times using (table_name, row_id)
left join result_times on result_times.result_id = candidates.result_id;

create or replace temp table doomed as
with units as (
    select unit
    from judged
    group by unit
    having (getvariable('scope') is null or coalesce(bool_or(is_placed_in_project), bool_or(seems_in_project)))
        and (getvariable('before') is null or max(ts) < getvariable('before'))
        and bool_or(has_needle)
)
from judged semi join units using (unit);
