-- The temporary views that rules, saved queries and `retrolog sql` share. They read the variables
-- since, until and scope, which is NULL for all projects.
create or replace temp macro in_scope(project) as
    getvariable('scope') is null
    or project = getvariable('scope')
    or starts_with(project, getvariable('scope') || '/');

create or replace temp macro in_window(ts) as
    ts >= getvariable('since') and ts < getvariable('until');

create or replace temp view window_dispatches as
    from dispatches where in_scope(project) and in_window(ts);

create or replace temp view window_model_calls as
    from model_calls where in_scope(project) and in_window(ts);

create or replace temp view window_tool_calls as
    from tool_calls where in_scope(project) and in_window(ts);

create or replace temp view window_usage as
    from usage where in_scope(project) and in_window(ts);

-- A session belongs to every window that it was active in.
create or replace temp view window_sessions as
    from sessions
    where in_scope(project) and last_at >= getvariable('since') and started_at < getvariable('until');

-- The projects whose files the audits of files look at.
create or replace temp view inspected_projects as
    select unnest(from_json(getvariable('inspected_projects'), '["varchar"]')) as project;

-- The window's dispatches, counted. Rules that need no more than this share one pass over a large log.
create or replace temp view window_dispatch_counts as
    select project, agent, source, runtime, model, outcome, count(*) as dispatches
    from window_dispatches
    group by all;

-- The definition behind each name that was dispatched in the window.
create or replace temp view window_agents as
    with dispatched as (select distinct project, agent from window_dispatch_counts),
    named as (select *, unnest(names) as name from agents)
    select dispatched.*, named.* exclude (project, agent, name)
    from dispatched
    join named
        on named.name = lower(regexp_replace(dispatched.agent, '^yakos:', ''))
        and (named.project is null or named.project = dispatched.project)
    qualify row_number() over (
        partition by dispatched.project, dispatched.agent
        order by list_position(['project', 'user', 'plugin', 'framework'], origin), file
    ) = 1;

-- Calls to MCP tools. `key` joins a server to the policy and to the clients' files. Claude Code puts
-- a prefix before the names of connectors and of plugins' servers.
create or replace temp view window_mcp_calls as
    select
        *,
        regexp_replace(regexp_extract(tool, '^mcp__(.+?)__', 1), '^(claude_ai|plugin_[^_]+)_', '') as server,
        regexp_replace(lower(server), '[^\pL\pN]', '_', 'g') as key
    from window_tool_calls
    where regexp_matches(tool, '^mcp__.+__');

create or replace temp view window_violations as
    from events where type = 'budget_violation' and in_scope(project) and in_window(ts);

-- The lead's calls, in projects that have someone to delegate to: those that define agents, and
-- those that yakOS runs, whose framework brings its own.
create or replace temp view window_lead_calls as
    from window_tool_calls
    where agent = 'lead'
        and (
            source = 'yakos'
            or project in (select project from agents where origin = 'project' and not is_lead)
            or project in (select project from raw.paths where path in (select path from raw.hook_events))
        );

-- haiku, sonnet, opus or fable, from a model's id, tier or yakOS alias.
create or replace temp macro model_family(model) as
    case lower(model)
        when 'cheap' then 'haiku'
        when 'balanced' then 'sonnet'
        when 'best' then 'opus'
        when 'reasoning' then 'opus'
        when 'frontier' then 'fable'
        else nullif(regexp_extract(lower(model), 'haiku|sonnet|opus|fable'), '')
    end;

-- Helpers for the wording of findings.
create or replace temp macro counted(n, noun) as
    format('{:,} {}', n::bigint, case
        when n = 1 then noun
        when noun like '%ch' or noun like '%sh' then noun || 'es'
        else noun || 's'
    end);

create or replace temp macro dollars(usd) as
    case when usd > 0 and usd < 0.01 then format('${:.4f}', usd::double) else format('${:,.2f}', usd::double) end;

create or replace temp macro short_day(ts) as
    if(year(ts) = year(getvariable('now')), strftime(ts, '%-d %b'), strftime(ts, '%-d %b %Y'));

create or replace temp macro clipped(text, most) as if(length(text) > most, left(text, most - 1) || '…', text);

-- The window, the period before it, and the eight weeks up to its end. While the window is still
-- running, only the same part of the period before is taken.
create or replace temp macro periods() as table
    with bounds as (
        select
            getvariable('since') as since,
            getvariable('until') as until,
            until::timestamp - since::timestamp as length,
            case when getvariable('now') between since and until then getvariable('now') else until end as reached
    )
    select 'now' as period, null::bigint as week, since, until from bounds
    union all
    select 'before', null, since - length, reached - length from bounds
    union all
    select 'week', week, reached - to_days((7 * (8 - week))::int), reached - to_days((7 * (7 - week))::int)
    from bounds, range(8) as weeks(week);
