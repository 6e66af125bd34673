-- reads: logs
-- The same money by item. In a session that the page has whole, each result of a tool names the call with which it entered.
with items as (
    select
        *,
        -- However many there are, the page names the most expensive items, and the parts of the start only of a few sessions.
        if(dense_rank() over (order by item_usd desc nulls last, item_name) <= 5000, item_name, 'smaller items') as listed_name,
        if(count(detail) over () <= 100000, detail, null) as listed_detail
    from (select *, sum(api_equivalent_usd) over (partition by cause, item_name) as item_usd from window_items where item_name is not null)
)
select
    listed.session_id,
    coalesce(items.project, '(not placed)') as project, items.person, items.source, coalesce(items.agent, '(unknown)') as agent, items.branch,
    cause_name as cause, listed_name as item, listed_detail as part_name,
    if(is_whole, items.dispatch_id, null) as dispatch_id, entering.turn, entering.call_id,
    sum(size * entering.scale) as entered_tokens,
    sum(items.api_equivalent_usd) as all_usd
from items
left join window_listed_sessions as listed using (session_id)
left join window_steps as entering
    on entering.stretch = items.stretch and entering.step = items.entry_step and entering.session_id = if(is_whole, items.session_id, null)
where cause <> 'rebuild'
group by all
order by all
