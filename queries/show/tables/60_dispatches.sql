-- title: Dispatches
-- about: The work that was handed to subagents. One that a subagent handed on stands under it.
-- shown: 40
-- only in JSON: dispatch_id, parent_id, depth
with recursive handed_over as materialized (
    select dispatches.*, parent_id
    from dispatches
    left join (select source || ':' || call_id as dispatch_id, if(is_subagent, dispatch_id, null) as parent_id from window_tool_calls)
        using (dispatch_id)
    where in_session(session_id) and is_subagent
),
tree(dispatch_id, depth, place) as (
    select dispatch_id, 0, [(started_at, dispatch_id)] from handed_over where parent_id is null
    union all
    select children.dispatch_id, depth + 1, list_append(place, (started_at, children.dispatch_id))
    from tree
    join handed_over as children on children.parent_id = tree.dispatch_id
    where depth < 16
)
select
    dispatch_id, parent_id, depth, repeat('│ ', greatest(depth - 1, 0)) || if(depth > 0, '└ ', '') || agent as agent,
    started_at, outcome, duration_s, model, api_equivalent_usd, is_lower_bound
from tree
join handed_over using (dispatch_id)
order by place
