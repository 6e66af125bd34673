-- The moments from $1 until $2 at which the usual model or client version changed: the first session with
-- a value that most of the next ten sessions have, where another was usual in the ten before.
with leads as (
    select source, session_id, min(ts) as began_at, mode(model order by model) as model, arg_min(client_version, ts) as version
    from calls_in_scope
    where not is_subagent and ts >= $1::timestamptz - interval 28 day
    group by source, session_id
),
neighbours as (
    select
        *,
        list(value) over (in_order rows between current row and 9 following) as next_values,
        list(value) over (in_order rows between 10 preceding and 1 preceding) as last_values
    from (select source, session_id, began_at, unnest(['model', 'client version']) as kind, unnest([model, version]) as value from leads)
    where value is not null
    window in_order as (partition by source, kind order by began_at, session_id)
),
changes as (
    select source, kind, value, min(began_at) as "at", arg_min(list_mode(list_sort(last_values)), began_at) as earlier
    from neighbours
    where len(last_values) >= 3 and len(next_values) >= 3
        and 2 * len([1 for next in next_values if next = value]) > len(next_values)
        and 2 * len([1 for last in last_values if last = value]) < len(last_values)
        and list_mode(list_sort(last_values)) <> value
    group by source, kind, value
)
select
    "at",
    kind,
    if(kind = 'model', source, null) as new_model_of,
    format('the usual {} of {} went from {} to {}', if(kind = 'model', 'model', 'version'), client_name(source), earlier, value) as change
from changes
where "at" >= $1::timestamptz and "at" < $2::timestamptz
order by "at", change
