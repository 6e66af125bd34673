-- The temporary views that rules, saved queries and `retrolog sql` share. They read the variables
-- since, until and scope, which is NULL for all projects, and they honour `--source`.
--
-- A view that is `as materialized` is worked out only once for a run of many queries, such as an audit.
create or replace temp macro in_scope(project) as
    getvariable('scope') is null
    or project = getvariable('scope')
    or starts_with(project, getvariable('scope') || '/');

create or replace temp macro in_window(ts) as
    ts >= getvariable('since') and ts < getvariable('until');

-- False under `--source`.
create or replace temp macro has_all_sources() as getvariable('view.only_source') is null;

create or replace temp macro in_source(source) as
    getvariable('view.only_source') is null or source = getvariable('view.only_source');

-- What a source says of itself in its folder of src/sources.
create or replace temp macro of_source(source, field) as json_extract_string(getvariable('view.sources'), '/' || source || '/' || field);

create or replace temp macro client_name(source) as coalesce(of_source(source, 'title'), source);

create or replace temp macro logs_work(source) as of_source(source, 'logs_work') is distinct from 'false';

-- How a client is set or told, or NULL if it has no words of its own for that. src/ingest/advice.rs lists the topics.
create or replace temp macro advice(source, topic) as of_source(source, 'advice/' || topic);

-- The source that is a runtime's client. A runtime may be named for one way to start it, as claude-sdk is.
create or replace temp macro client_of(runtime) as
    [name for name in json_keys(getvariable('view.sources')) if starts_with(runtime, name)][1];

create or replace temp view session_dispatches_in_scope as materialized
    select dispatches.* from raw.priced_dispatches as dispatches left join raw.paths using (path) where in_scope(project) and in_source(source);

-- The dispatches in scope, of all times. Only those of sessions are materialized, since a fleet's runs are many and need no pricing.
create or replace temp view dispatches_in_scope as
    from raw.dispatches('session_dispatches_in_scope') where in_scope(project) and in_source(source);

create or replace temp view window_dispatches as
    from dispatches_in_scope where in_window(ts);

-- `retrolog show` narrows the window further, to one session.
create or replace temp macro in_session(id) as getvariable('view.only_session') is null or id = getvariable('view.only_session');

create or replace temp view window_model_calls as
    from model_calls where in_scope(project) and in_source(source) and in_window(ts);

create or replace temp view window_tool_calls as materialized
    from tool_calls where in_scope(project) and in_source(source) and in_window(ts) and in_session(session_id);

-- The rows of `usage` in scope, of all times.
create or replace temp view usage_in_scope as
    from raw.usage(not has_all_sources()) where in_scope(project) and in_source(source);

create or replace temp view window_usage as materialized
    from usage_in_scope where in_window(ts) and in_session(session_id);

-- Sums up what some rows of `usage` lack. src/analysis/shortfall.rs describes the fields.
create or replace temp macro shortfall(is_run, is_unpriced, is_lower_bound, usd, output_usd, est_usd, tokens, est_tokens) as {
    responses: count(*) filter (not is_run),
    unpriced_responses: count(*) filter (not is_run and is_unpriced),
    uncounted_responses: count(*) filter (not is_run and is_lower_bound),
    runs: count(*) filter (is_run),
    unpriced_runs: count(*) filter (is_run and is_unpriced),
    uncounted_runs: count(*) filter (is_run and is_lower_bound),
    equivalent_usd: coalesce(sum(usd), 0),
    runs_usd: coalesce(sum(usd) filter (is_run), 0),
    output_usd: coalesce(sum(output_usd), 0),
    est_unlogged_usd: round(coalesce(sum(est_usd), 0), 6),
    est_unlogged_tokens: coalesce(sum(est_tokens - coalesce(tokens, 0)), 0)::bigint
};

-- Whether a row of `usage` is unpriced for want of its model's rates, and not of its token counts.
create or replace temp macro lacks_rates(is_run, is_unpriced, input_tokens, output_tokens) as
    is_unpriced and not is_run and coalesce(input_tokens, output_tokens) is not null;

-- The share of some rows of `usage` that have no price, for a table. It is NULL if all have one.
create or replace temp macro unpriced_pct(is_unpriced) as 100.0 * nullif(count(*) filter (is_unpriced), 0) / count(*);

-- Whether pull requests need their repository's name, to be told apart.
create or replace temp macro has_several_repositories() as
    (select count(distinct coalesce(repository, project)) > 1 from raw.paths where in_scope(project));

-- The window's usage, each row with the numbers of the pull requests that it belongs to.
create or replace temp view window_pull_request_usage as
    with used as (from window_usage)
    from raw.with_pull_requests('used');

-- `#12, #13`, or `shop#12, #13` if their repository is given.
create or replace temp macro pull_request_name(numbers, repository) as
    coalesce(parse_filename(repository), '') || '#' || array_to_string(numbers, ', #');

create or replace temp view window_session_events as
    from session_events where in_scope(project) and in_source(source) and in_window(ts);

-- A session belongs to every window that it was active in.
create or replace temp view window_session_spans as
    select spans.*
    from raw.session_spans as spans
    left join raw.paths using (path)
    where in_scope(project) and in_source(source) and last_at >= getvariable('since') and started_at < getvariable('until') and in_session(session_id);

create or replace temp view window_sessions as materialized
    with spans as materialized (from window_session_spans)
    from raw.sessions('spans');

-- What each session in scope has cost, from the first one to the window's end.
create or replace temp view sessions_in_scope as materialized
    with calls as (
        select session_id, sum(usd) as api_equivalent_usd, sum(calls)::bigint as model_calls, min(person) as person
        from (select thread_key, sum(api_equivalent_usd) as usd, count(*) filter (is_total is not true) as calls from raw.priced_responses group by thread_key)
        join raw.thread_owners using (thread_key)
        group by session_id
    )
    select session_id, project, coalesce(repository, logged_repository) as repository, calls.person, file, started_at, spans.last_at, model_calls, api_equivalent_usd
    from raw.session_spans as spans
    join calls using (session_id)
    left join raw.paths using (path)
    left join raw.sources using (source_id)
    where in_scope(project) and in_source(source) and api_equivalent_usd is not null and started_at < getvariable('until');

-- The model calls in scope, of all times, with a few columns and no price, which is much quicker to plan.
create or replace temp view calls_in_scope as
    select
        source, session_id, ts, project, person, model, client_version, in_child as is_subagent,
        input_tokens + cache_read_tokens + cache_write_5m_tokens + cache_write_1h_tokens as context_tokens,
        previous_key is null and prompt_bytes is not null as opens_thread
    from raw.responses
    left join raw.thread_owners using (thread_key)
    left join raw.paths using (path)
    where in_scope(project) and in_source(source) and is_total is not true;

create or replace temp macro period_length() as getvariable('until')::timestamp - getvariable('since')::timestamp;

-- How far the window has got: its end, or now while it is still running.
create or replace temp macro reached() as
    if(getvariable('now') between getvariable('since') and getvariable('until'), getvariable('now'), getvariable('until'));

create or replace temp view window_steps as materialized
    select * exclude (path, skill, client_version, finished_at, output_bytes, prompt_bytes, cache_miss_reason)
    from raw.priced_steps
    where in_scope(project) and in_source(source) and in_window(ts) and in_session(session_id);

-- Each call of the window with what became of its context. docs/ledger.md describes the columns.
create or replace temp view window_contexts as
    select
        call_id, previous_call_id, thread_id, session_id, dispatch_id, project, source, agent, branch, person, is_subagent, turn, ts, model,
        step, context_tokens, start_tokens, kept_tokens, rebuilt_tokens, is_compacted, gap_s, lifetime_s, rebuild_reason,
        input_usd, start_usd, rebuild_usd, cache_write_tokens, cache_write_1h_tokens,
        cache_read_rate, cache_write_5m_rate, cache_write_1h_rate, file, line, api_equivalent_usd, duration_s, purpose
    from window_steps
    where step is not null;

create or replace temp view window_ledger_by_call as
    from ledger_by_call where in_scope(project) and in_source(source) and in_window(ts) and in_session(session_id);

-- The words that every page has for the ledgers' values.
create or replace temp macro purpose_in_words(purpose) as
    case purpose
        when 'answer' then 'answering'
        when 'edit' then 'editing files'
        when 'shell' then 'running commands'
        when 'read' then 'reading and searching'
        when 'dispatch' then 'handing over to subagents'
        when 'plan' then 'keeping a to-do list'
        when 'wait' then 'waiting for something running'
        when 'other' then 'other tools'
        else 'not logged'
    end;

create or replace temp macro rebuild_in_words(reason) as
    case reason
        when 'no-cache' then 'without any cache'
        when 'idle' then 'after a break'
        when 'model-switch' then 'after a change of model'
        when 'client-upgrade' then 'after an upgrade of the client'
        when 'resume' then 'after a resume'
        when 'tool-search' then 'after a search loaded tools'
        when 'slash-command' then 'after a slash command'
        when 'skill' then 'as a skill began or ended'
        when 'compaction' then 'after a compaction'
        when 'trimmed' then 'after the client trimmed earlier messages'
        when 'granularity' then 'the cache''s granularity'
        when 'unknown' then 'for an unknown reason'
    end;

create or replace temp macro cause_in_words(cause) as
    case cause
        when 'start' then 'session start'
        when 'prompt' then 'later prompts'
        when 'tool-result' then 'tool results'
        when 'own-output' then 'earlier output'
        when 'summary' then 'summaries'
        when 'rebuild' then 'cache rebuilds'
        when 'output' then 'writing output'
        when 'fee' then 'fees'
        else 'not split'
    end;

create or replace temp macro activity_in_words(activity) as
    case activity when 'approval' then 'approval (estimate)' when 'tool' then 'tools' when 'subagent' then 'subagents' when 'hook' then 'hooks' else activity end;

-- True in a run for `report --redact`.
create or replace temp macro redacting() as getvariable('view.marks') is not null;

-- Says that a value is private, and what it is: a file, task, branch, command, error, reference or detail. A redacted
-- report shows "file 1" in its place, and any other run shows the value, or `shown` if that is given.
-- The three characters are those of src/base/redaction.rs.
create or replace temp macro redactable(noun, value, shown := null) as
    if(
        redacting(),
        chr(64976) || regexp_replace(coalesce(shown::varchar, value::varchar), '[\x{FDD0}-\x{FDD2}]', chr(65533), 'g')
            || chr(64977) || regexp_replace(value::varchar, '[\x{FDD0}-\x{FDD2}]', chr(65533), 'g')
            || chr(64977) || coalesce(noun, '') || chr(64978),
        coalesce(shown::varchar, value::varchar)
    );

-- The window's ledger, with a row for each result of a tool, and with the names that pages give to causes and items.
-- `named` is the item's file or task, and `detail` the skill, agent, server or hook that is part of an item of the start.
--
-- A dollar belongs to the time of the call that paid it, even if what it paid for entered the context earlier.
create or replace temp view window_items as materialized
    with entries as (
        select
            *,
            split_part(item, ' ', 1) as part,
            nullif(item[len(part) + 2:], '') as what,
            parse_filename(project) as folder
        from raw.ledger_entries('window_steps')
    ),
    -- Two repositories may each have a file of one name.
    namesakes as (
        select what, true as has_namesake
        from entries
        where is_file and not regexp_matches(what, '^(/|~|[A-Za-z]:)')
        group by what
        having min(folder) <> max(folder)
    )
    select
        * exclude (part, what, folder, has_namesake, noun, identity),
        if(is_file or cause = 'tool-result', redactable(noun, identity, shown := what), null) as named,
        cause_in_words(cause) as cause_name,
        case
            when cause = 'rebuild' then coalesce(rebuild_in_words(item), item)
            when cause = 'start' and not is_file then case part
                when 'client' then 'the client''s own'
                when 'skill' then 'list of skills'
                when 'agent' then 'list of agents'
                when 'mcp' then 'MCP servers'
                when 'hook' then 'hook output'
                when 'prompt' then 'first prompt'
                when 'side-call' then 'side calls'
                else 'not itemised'
            end
            else part || coalesce(': ' || redactable(noun, identity), '')
        end as item_name,
        if(cause = 'start' and not is_file, what, null) as detail
    from (
        select *, if(is_file, 'file', 'task') as noun, what || if(is_file and has_namesake, ' in ' || folder, '') as identity
        from entries
        left join namesakes using (what)
    );

create or replace temp view window_ledger as materialized
    from raw.ledger('window_items');

create or replace temp view window_time_ledger_by_call as
    from time_ledger_by_call where in_scope(project) and in_source(source) and in_window(ts) and in_session(session_id);

-- The same rows, with the names that pages give to activities and items.
create or replace temp view window_activities as materialized
    with public_names as (
        select tool as item, true as is_public from raw.tool_uses where redacting()
        union
        select agent, true from raw.session_dispatches where redacting()
    )
    select
        spent.*,
        activity_in_words(activity) as activity_name,
        case
            when activity = 'model' then regexp_replace(item, '-20[0-9]{6}$', '')
            when is_public or activity = 'hook' then item
            else redactable('task', item)
        end as item_name
    from window_time_ledger_by_call as spent
    left join public_names using (item);

create or replace temp view window_time_ledger as materialized
    select session_id, dispatch_id, project, source, agent, branch, activity, item, round(sum(seconds), 6) as seconds, person
    from window_activities
    group by all;

-- Each prompt with what was done for it in the window, by its subagents too. `work` names the file that was edited
-- most and the task that ran longest, since the store never holds what was asked.
create or replace temp view window_prompts as materialized
    with calls as (
        select session_id, turn, min(ts) as first_at, count(*) as calls, sum(api_equivalent_usd) as api_equivalent_usd,
            bool_or(is_lower_bound or api_equivalent_usd is null) as is_lower_bound
        from window_steps
        where turn is not null
        group by session_id, turn
    ),
    tools as (
        select
            session_id, turn, sum(calls)::bigint as tool_calls, sum(failed)::bigint as failed,
            arg_max(edited, (calls, edited)) as edited, count(distinct edited) as edited_files, arg_max(task, (seconds, task)) as task
        from (
            select
                session_id, turn, if(kind = 'edit', relative_path, null) as edited, task,
                count(*) as calls, count(*) filter (outcome = 'failed') as failed, coalesce(sum(run_s), 0) as seconds
            from window_tool_calls
            group by all
        )
        group by session_id, turn
    )
    select
        session_id, turn, coalesce(prompted_at, first_at) as prompted_at,
        nullif(concat_ws(
            ', ',
            'edited ' || redactable('file', edited) || if(edited_files > 1, format(' and {} more', edited_files - 1), ''),
            'ran ' || redactable('task', task)
        ), '') as work,
        calls, coalesce(tool_calls, 0) as tool_calls, coalesce(failed, 0) as failed, working_s, api_equivalent_usd, is_lower_bound
    from calls
    left join tools using (session_id, turn)
    left join (select session_id, turn, sum(seconds) as working_s from window_activities group by all) using (session_id, turn)
    left join (
        select session_id, turn, min(ts) as prompted_at
        from raw.session_events join (select thread_key, session_id from raw.thread_owners) using (thread_key)
        where kind = 'prompt' and session_id in (select session_id from calls)
        group by all
    ) using (session_id, turn);

-- The sessions that a page lists by name, which are the most expensive ones. Of those that are `is_whole`, it has every call.
create or replace temp view window_listed_sessions as materialized
    with sizes as (
        select session_id, sum(api_equivalent_usd) as usd, count(*) as records
        from (select session_id, api_equivalent_usd from window_steps union all select session_id, null from window_tool_calls where is_subagent is not null)
        group by session_id
    ),
    ranked as (
        select
            session_id, records,
            row_number() over by_cost as rank,
            sum(records) over by_cost - records as records_before,
            sum(if(records > getvariable('view.most_whole_records'), 0, records)) over by_cost as whole_records
        from sizes
        window by_cost as (order by usd desc nulls last, records desc, session_id)
    )
    select session_id, coalesce(greatest(records, whole_records) <= getvariable('view.most_whole_records'), true) as is_whole
    from ranked
    where rank <= 2000 and records_before < 200000;

-- The waits for approval that a permission could spare. `waiting` is edits, or commands for those and all other tools.
create or replace temp view window_approval_waits as
    select source, item, if(kind = 'edit', 'edits', 'commands') as waiting, tool, session_id, person, seconds, project
    from window_time_ledger
    join (
        select source, coalesce(task, tool) as item, min(kind) as kind, min(tool) as tool
        from window_tool_calls
        where kind in ('edit', 'shell', 'read', 'search', 'web', 'mcp')
        group by all
    ) using (source, item)
    where activity = 'approval';

-- The window's calls without a logged bill that were made while a plan's window was logged as used up.
--
-- A limit is the whole account's, so a level that another project logged counts too. No log names the account, so
-- it is taken to be one person's plan at one client. The span ends with the logged reset, or sooner if the same
-- limit is logged with room again. A session that has since logged another plan or limit draws on that one.
create or replace temp view window_calls_past_limit as
    with levels as materialized (from rate_limits),
    spans as (
        select
            spent.source, spent.person, spent.plan, spent.name, spent.window_s, spent.ts as reached_at, spent.resets_at,
            least(spent.resets_at, min(later.ts)) as freed_at
        from levels as spent
        left join levels as later
            on later.source = spent.source
            and (later.person, later.plan, later.name, later.window_s) is not distinct from (spent.person, spent.plan, spent.name, spent.window_s)
            and later.used_pct < 100
            -- A call that was already under way may still log a lower level of the same window.
            and later.ts > spent.ts + if(later.resets_at > spent.resets_at + interval 10 minute, interval 0 minute, interval 10 minute)
        where spent.used_pct >= 100 and spent.resets_at > getvariable('since')
        group by spent.source, spent.person, spent.plan, spent.name, spent.window_s, spent.ts, spent.resets_at
    )
    select
        call_id, calls.source, calls.person, session_id, ts, file, line, api_equivalent_usd,
        plan, window_s, reached_at, resets_at, project
    from window_steps as calls
    join spans on spans.source = calls.source and spans.person is not distinct from calls.person and ts > reached_at and ts < freed_at
    where cost_usd is null and not is_billed and is_total is not true
        and not exists (
            from levels
            where levels.session_id = calls.session_id and levels.ts between reached_at and calls.ts
                and (levels.plan, levels.name) is distinct from (spans.plan, spans.name)
        )
    qualify row_number() over (partition by call_id order by window_s desc, reached_at) = 1;

-- One row per lever that `retrolog tune` weighs. It is replayed for the scope and window when a query names it, so the
-- store and an export have no such table. docs/tune.md describes the columns.
create or replace temp view savings as
    select getvariable('scope')::varchar as project, unnest(saving)
    from unnest(from_json(
        coalesce(getvariable('view.savings'), '[]'),
        '[{"source": "varchar", "lever": "varchar", "name": "varchar", "status": "varchar", "basis": "varchar",
           "saving_usd": "double", "alone_usd": "double", "low_usd": "double", "high_usd": "double", "saving_s": "double",
           "assumes": "varchar", "gives_up": "varchar", "files": ["varchar"], "fix": "varchar", "reason": "varchar"}]'
    )) as rows(saving);

-- What compacting at each size would have saved, on top of the levers that the plan puts before it.
create or replace temp view threshold_savings as
    select unnest(point)
    from unnest(from_json(
        coalesce(getvariable('view.threshold_savings'), '[]'),
        '[{"source": "varchar", "threshold_tokens": "bigint", "saving_usd": "double", "low_usd": "double", "high_usd": "double"}]'
    )) as points(point);

-- The projects whose files the audits of files look at.
create or replace temp view inspected_projects as
    select unnest(from_json(getvariable('inspected_projects'), '["varchar"]')) as project;

-- The window's dispatches, counted. Rules that need no more than this share one pass over a large log.
create or replace temp view window_dispatch_counts as materialized
    select project, agent, source, runtime, model, outcome, count(*) as dispatches, is_subagent, person
    from window_dispatches
    group by all;

-- The definition behind each name that was dispatched in the window.
create or replace temp view window_agents as materialized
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

create or replace temp view window_violations as materialized
    from (select *, 'yakos' as source from events)
    where type = 'budget_violation' and in_scope(project) and in_source(source) and in_window(ts);

-- The lead's calls, in projects that have someone to delegate to: those that define agents which its client
-- offers, and those that yakOS runs, whose framework brings its own.
create or replace temp view window_lead_calls as
    from window_tool_calls
    where agent = 'lead'
        and (
            -- Only a hook log does not say whether a child made a call.
            is_subagent is null and outcome is null
            or project in (select project from agents where origin = 'project' and not is_lead)
                and (advice(source, 'agents_folder') is not null or project in (select project from projects where is_orchestrated))
            or project in (select project from projects where has_hook_log)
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

-- Whether a call is one run of its task. A command that was denied, stopped or only started is none.
create or replace temp macro is_run(outcome, duration_s) as coalesce(outcome, 'ok') in ('ok', 'failed') and duration_s is not null;

-- What the report calls a project. No two projects in scope have the same name.
create or replace temp macro short_name(project) as coalesce(getvariable('view.names')[project], parse_filename(project));

-- For a figure that is of one checkout's name only, where the page has the same figure for all of them.
create or replace temp macro in_folder(folder_) as
    if((select count(distinct parse_filename(project)) from window_ledger) > 1, concat(' in ', redactable('detail', folder_)), '');

create or replace temp macro dollars(usd) as format(if(usd > 0 and usd < 0.01, '${:.4f}', '${:,.2f}'), usd::double);

create or replace temp macro percent(part, whole) as format('{:.0f}%', 100 * part::double / whole);

create or replace temp macro span(seconds) as
    format(
        case when seconds < 9.5 then '{:.1f} s' when seconds < 120 then '{:.0f} s' when seconds < 3600 then '{:.0f} min' when seconds < 36000 then '{:.1f} h' else '{:,.0f} h' end,
        seconds::double / case when seconds < 120 then 1 when seconds < 3600 then 60 else 3600 end
    );

create or replace temp macro thousands(n) as format('{:,}', (round(n / 1000) * 1000)::bigint);

create or replace temp macro in_words(items) as
    if(len(items) < 2, items[1], array_to_string(items[:-2], ', ') || ' and ' || items[-1]);

-- The start of an id is enough for `retrolog show`. Codex's ids open with the time, so theirs need more.
create or replace temp macro short_id(id) as left(id, if(regexp_matches(id, '^[0-9a-f]{8}-[0-9a-f]{4}-7'), 13, if(contains(id, '_'), 16, 8)));

create or replace temp macro short_day(ts) as
    if(year(ts) = year(getvariable('now')), strftime(ts, '%-d %b'), strftime(ts, '%-d %b %Y'));

create or replace temp macro clipped(text, most) as if(length(text) > most, left(text, most - 1) || '…', text);

-- Where to tell a client's agents something: the file that the project has for it, else one that it would load.
-- The audit must have listed the project's instruction files.
create or replace temp macro instructions_for(client_, project_) as
    coalesce(
        (
            select redactable('file', arg_min(file[len(project) + 2:], (contains(file, '.local.'), len(file), file)))
            from instruction_files
            where client = client_ and project = project_ and kind = 'instructions' and is_always_loaded and starts_with(file, project || '/')
        ),
        'an instruction file for the project' || coalesce(', such as ' || advice(client_, 'instruction_file'), '')
    );

-- For `resolved_when`: whether a stake has at least halved for the same amount of work, which is counted in one client's
-- calls, or in all for NULL. A window with less than a third of the earlier work is too quiet to tell.
create or replace temp macro has_fallen(earlier, stake, client_, person_ := null) as (
    select calls >= earlier_calls / 3 and coalesce(stake, 0) * earlier_calls <= coalesce(earlier.at_stake_usd, earlier.at_stake_s) * calls / 2 and calls > 0
    from (
        select count(*) filter (in_window(ts)) as calls, count(*) filter (ts >= earlier.since and ts < earlier.until) as earlier_calls
        from calls_in_scope as work
        where (client_ is null or work.source = client_) and (person_ is null or work.person = person_)
            and (earlier.project is null or work.project = earlier.project or starts_with(work.project, earlier.project || '/'))
    )
);

-- What the plan says, client by client, of the levers that match a regular expression. `fix` is their edit if any is
-- in the plan, and else why there is none. `is_set` says that the advice has been taken, and no more is in the plan.
create or replace temp macro answers(pattern) as table
    select
        source,
        bool_or(status = 'plan') as is_planned,
        bool_or(status = 'set') and not bool_or(status = 'plan') as is_set,
        list(lever order by saving_usd desc, saving_s desc, lever) filter (status = 'plan') as levers,
        nullif(sum(saving_usd) filter (status = 'plan'), 0) as saving_usd,
        nullif(sum(saving_s) filter (status = 'plan'), 0) as saving_s,
        coalesce(
            string_agg(fix, ' ' order by saving_usd desc, saving_s desc, lever) filter (status = 'plan'),
            'No change is proposed. ' || string_agg(tried || reason, ' ' order by lever) filter (status = 'rejected')
        ) as fix
    from (
        select
            *,
            -- A reason may call its lever "it".
            if(
                starts_with(reason, 'It '),
                case name when 'off' then 'Turning off what nobody used' when 'allow' then 'Allowing the safe commands' else '`' || lever || '`' end || ' was replayed. ',
                ''
            ) as tried
        from savings
    )
    where regexp_matches(lever, pattern)
    group by source;

-- The fix of a finding that the plan has no lever for.
create or replace temp macro no_lever(source) as
    format('No change is proposed: no setting of {} is known to save this.', client_name(source));

-- For `resolved_when`: whether one of those levers is set now, in the scope that the finding was about.
create or replace temp macro is_set_now(earlier, client_, pattern) as
    earlier.project is not distinct from getvariable('scope') and exists (from answers(pattern) where source = client_ and is_set);

-- The window, the period before it, and the eight weeks up to its end. While the window is still
-- running, only the same part of the period before is taken.
create or replace temp macro periods() as table
    with bounds as (
        select
            getvariable('since') as since,
            getvariable('until') as until,
            period_length() as length,
            reached() as reached
    )
    select 'now' as period, null::bigint as week, since, until from bounds
    union all
    select 'before', null, since - length, reached - length from bounds
    union all
    select 'week', week, reached - to_days((7 * (8 - week))::int), reached - to_days((7 * (7 - week))::int)
    from bounds, range(8) as weeks(week);
