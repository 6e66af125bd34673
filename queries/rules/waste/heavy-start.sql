-- title: Every session starts with a large context
-- severity: warn
-- needs: priced-calls
-- fix: Shorten the instruction files, and turn off the MCP servers and skills that nobody uses.
-- private: none
-- resolved_when: false
-- setting: start_min_usd = 5 # The least that the start must have cost.
-- setting: start_min_pct = 10 # The least share of all money in the window.
-- setting: heavy_start_tokens = 30000 # The usual first call of a session must be at least this large.
--
-- The system prompt, the tools, the instruction files and the first prompt are sent with every call of a
-- session. The stake is what the leads paid for that start. Part of it is the client's own and cannot be cut.
-- The instruction files' part is an estimate from their size today, at four bytes a token.
-- False positives: sessions that open with a long prompt, such as a whole plan.
with total as (select sum(api_equivalent_usd) as total_usd from window_ledger),
by_source as (
    select
        source, sum(start_usd) as usd, count(*) as calls, count(distinct session_id) as sessions, count(distinct person) as people,
        median(start_tokens) filter (step = 1) as tokens
    from window_contexts
    where not is_subagent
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
loaded as (
    select project, client as source, sum(bytes) / 4 as tokens, list(parse_filename(file) order by bytes desc, file) as names
    from instruction_files
    where is_always_loaded
    group by all
),
-- Projects count by what their starts cost.
instructions as (
    select
        source,
        sum(usd * tokens) / sum(usd) as file_tokens,
        arg_max([name for name, place in names if list_position(names, name) = place], (usd * tokens, project)) as files
    from (select source, project, sum(start_usd) as usd from window_contexts where not is_subagent group by all)
    join loaded using (source, project)
    group by source
    having file_tokens >= 500
),
offered as (
    select distinct source, kind, if(kind = 'mcp', split_part(name, '__', 2), name) as name
    from offered_tools
    where in_scope(project) and in_window(ts)
),
unused as (
    select
        source,
        list(name order by name) filter (kind = 'mcp') as servers,
        list(name order by name) filter (kind = 'skill') as skills
    from offered
    where name not in (
        select unnest([if(kind = 'mcp', split_part(tool, '__', 2), ''), coalesce(skill, '')])
        from tool_calls
        where in_scope(project) and ts >= getvariable('since') - interval 28 day and (kind = 'mcp' or skill is not null)
    )
    group by source
)
select
    getvariable('scope') as project,
    source as subject,
    concat(
        format('{} sessions start with about {} tokens', client_name(source), thousands(tokens)),
        case
            when tokens > 1.1 * earlier_tokens then format(', up from {} in the four weeks before', thousands(earlier_tokens))
            when tokens < 0.9 * earlier_tokens then format(', down from {} in the four weeks before', thousands(earlier_tokens))
        end,
        format('. Sending them with each of {} cost {}, {} of the total', counted(calls, 'call'), dollars(usd), percent(usd, total_usd)),
        '. Instruction files are about ' || thousands(file_tokens) || ' of those tokens, or ' || dollars(usd * least(file_tokens / tokens, 1))
    ) as message,
    concat_ws(
        ' ',
        case
            when file_tokens >= 2000 then format('Shorten {}, and move what few tasks need into skills.', in_words([redactable('file', name) for name in files[:3]]))
            else coalesce(advice(source, 'shrink_the_start'), 'Shorten the instruction files, such as AGENTS.md, and turn off MCP servers that few tasks need.')
        end,
        'Turn off the MCP servers that nobody called in four weeks: ' || in_words(servers[:6]) || '.',
        'Remove the skills that nobody used: ' || array_to_string(skills[:4], ', ') || if(len(skills) > 4, format(' and {} more', len(skills) - 4), '') || '.'
    ) as fix,
    usd as at_stake_usd,
    round(tokens) as start_tokens,
    round(earlier_tokens) as earlier_start_tokens,
    round(file_tokens) as instruction_tokens,
    sessions,
    people
from by_source
cross join total
left join earlier using (source)
left join instructions using (source)
left join unused using (source)
where tokens >= getvariable('heavy_start_tokens') and usd >= greatest(getvariable('start_min_usd'), total_usd * getvariable('start_min_pct') / 100)
order by usd desc, source
