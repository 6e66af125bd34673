-- title: Where the time went
-- kind: flame
-- section: Where the time went
-- units: Duration of the leads' turns
-- about: Every second from a prompt to its last answer, and those of hooks, by what it was spent on. Approval is an estimate.
-- reads: logs
-- empty: No timed turns in this window
with names as (
    select tool as item, true as is_name from raw.tool_uses where redacting()
    union
    select agent, true from raw.session_dispatches where redacting()
)
select
    case activity when 'approval' then 'approval (estimate)' when 'tool' then 'tools' when 'subagent' then 'subagents' when 'hook' then 'hooks' else activity end as activity,
    case when activity = 'model' then regexp_replace(item, '-20[0-9]{6}$', '') when is_name or activity = 'hook' then item else redactable('task', item) end as item,
    sum(seconds) as time_s
from window_time_ledger
left join names using (item)
group by all
order by time_s desc, activity, item
