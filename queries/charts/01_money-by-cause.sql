-- title: Where the money went
-- kind: flame
-- section: first screen
-- units: US dollars at API rates
-- about: Every dollar of the transcripts, by what caused it, and then by tool, file, part or reason.
-- reads: logs
-- empty: No priced model calls in this window
with items as (
    -- A tool's result is named by the tool, and then by its file or task.
    select cause, item, split_part(item, ' ', 1) as part, nullif(regexp_extract(item, ' (?s:(.*))', 1), '') as what, sum(api_equivalent_usd) as usd
    from window_ledger
    where api_equivalent_usd > 0
    group by cause, item
),
tasks as (select distinct task as what, 'task' as noun from raw.tool_uses where redacting())
select
    cause_in_words(cause) as cause,
    case
        when cause = 'rebuild' then coalesce(rebuild_in_words(item), item)
        when cause = 'start' and part <> 'instructions' then case part
            when 'client' then 'the client''s own'
            when 'skill' then 'list of skills'
            when 'agent' then 'list of agents'
            when 'mcp' then 'MCP servers'
            when 'hook' then 'hook output'
            when 'prompt' then 'first prompt'
            when 'side-call' then 'side calls'
            else 'not itemised'
        end
        else part || coalesce(': ' || redactable(coalesce(noun, 'file'), what, shown := regexp_replace(what, '^.*[/\\]', '')), '')
    end as item,
    sum(usd) as usd
from items
left join tasks using (what)
group by all
order by usd desc, cause, item
