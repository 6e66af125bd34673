-- title: Every session starts with a large context
-- severity: warn
-- needs: priced-calls
-- fix: Turn off the skills and MCP servers that nobody uses, where `retrolog tune` finds that this pays.
-- private: none
-- opens: cause = 'session start', source = subject
-- resolved_when: is_set_now(earlier, earlier.subject, '^off') or (
-- resolved_when:     select count(*) >= 3 and median(start_tokens) <= 0.85 * (earlier.evidence ->> 'start_tokens')::double
-- resolved_when:     from window_contexts
-- resolved_when:     where source = earlier.subject and step = 1 and not is_subagent
-- resolved_when: ) and earlier.project is not distinct from getvariable('scope')
-- setting: start_min_usd = 5 # The least that the start must have cost.
-- setting: start_min_pct = 10 # The least share of all money in the window.
-- setting: heavy_start_tokens = 30000 # The usual first call of a session must be at least this large.
--
-- The system prompt, the tools, the instruction files and the first prompt are sent with every call of a
-- session. The stake is the ledger's cause `start` for that client, subagents included. Part of it is the client's own and cannot be cut.
-- The instruction files' tokens are an estimate, at four bytes each, from their size today or, for a project that is
-- not on disk, from the logs. It is a warning if the plan turns off what nobody used, and else a note. It is left
-- out if that is turned off already.
-- False positives: sessions that open with a long prompt, such as a whole plan.
with total as (select sum(api_equivalent_usd) as total_usd from window_ledger),
by_source as (
    select
        source, sum(start_usd) as usd, count(*) as calls, count(distinct session_id) as sessions, count(distinct person) as people, list(distinct project) as projects,
        median(start_tokens) filter (step = 1 and not is_subagent) as tokens, count(*) filter (is_subagent) as subagent_calls
    from window_contexts
    group by source
),
earlier as (
    select source, median(context_tokens) as earlier_tokens
    from calls_in_scope
    where opens_thread and not is_subagent
        and ts >= getvariable('since') - interval 28 day and ts < getvariable('since')
    group by source
    having count(*) >= 3
),
files as (
    select project, client as source, parse_filename(file) as name, bytes / 4 as tokens
    from instruction_files
    where is_always_loaded and project in (from inspected_projects)
    union all
    select project, source, parse_filename(name), arg_max(tokens, ts)
    from start_parts
    where kind = 'instructions' and dispatch_id is null and in_scope(project) and in_source(source) and in_window(ts) and project not in (from inspected_projects)
    group by project, source, name
),
loaded as (select project, source, sum(tokens) as tokens, arg_max(name, (tokens, name)) as largest from files group by all),
-- Projects count by what their starts cost.
instructions as (
    select
        source,
        sum(usd * tokens) / sum(usd) as file_tokens,
        arg_max(largest, (usd * tokens, project)) as largest_file
    from (select source, project, sum(start_usd) as usd from window_contexts where not is_subagent group by all)
    join loaded using (source, project)
    group by source
    having file_tokens >= 500
)
select
    getvariable('scope') as project,
    source as subject,
    if(is_planned, 'warn', 'info') as severity,
    concat(
        format('{} sessions start with about {} tokens', client_name(source), thousands(tokens)),
        case
            when tokens > 1.1 * earlier_tokens then format(', up from {} in the four weeks before', thousands(earlier_tokens))
            when tokens < 0.9 * earlier_tokens then format(', down from {} in the four weeks before', thousands(earlier_tokens))
        end,
        ', of which instruction files are about ' || thousands(file_tokens),
        format(
            '. Sending the start with each of {}{} cost {}, {} of the total',
            counted(calls, 'call'), if(subagent_calls > 0, ', subagents'' included,', ''), dollars(usd), percent(usd, total_usd)
        )
    ) as message,
    case
        when file_tokens < 2000 or file_tokens is null
            then coalesce(fix, 'No change is proposed: the logs show nothing in that start that nobody uses and that can be turned off.')
        else concat(
            if(is_planned, fix || ' ', ''),
            format(
                'The largest instruction file is {}; `retrolog whatif trim-start={}` says what halving these files would save.',
                redactable('file', largest_file), (round(file_tokens / 200) * 100)::bigint
            )
        )
    end as fix,
    usd as at_stake_usd,
    saving_usd,
    saving_s,
    levers,
    round(tokens) as start_tokens,
    round(earlier_tokens) as earlier_start_tokens,
    round(file_tokens) as instruction_tokens,
    sessions,
    people,
    projects
from by_source
cross join total
left join earlier using (source)
left join instructions using (source)
left join answers('^off') using (source)
where is_set is not true
    and tokens >= getvariable('heavy_start_tokens')
    and usd >= greatest(getvariable('start_min_usd'), total_usd * getvariable('start_min_pct') / 100)
order by usd desc, source
