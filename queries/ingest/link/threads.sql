-- The threads to link. A child may name only its parent, so its session is found by climbing.
create or replace temp table rooted_threads as
with recursive climbed(key, parent_key, session_id, depth) as (
    select key, parent_key, session_id, 0
    from raw.threads
    semi join linked using (key)
    where parent_key is not null
    union all
    select climbed.key, parents.parent_key, parents.session_id, depth + 1
    from climbed
    join raw.threads as parents on parents.key = climbed.parent_key
    where depth < 16
),
roots as (
    select key, arg_max(session_id, depth) as session_id from climbed group by key
)
select threads.* replace (coalesce(roots.session_id, threads.session_id) as session_id)
from raw.threads
semi join linked using (key)
left join roots using (key);
