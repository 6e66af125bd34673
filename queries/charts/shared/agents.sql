-- Every agent of all time and all projects, the busiest first. The rank gives the colour.
with runs as (
    select agent from raw.yakos_events where type = 'dispatch_finished'
    union all
    select agent from raw.session_dispatches
    union all
    select distinct agent from raw.thread_owners
)
select agent
from runs
where agent is not null
group by agent
order by agent = 'lead' desc, count(*) desc, agent
