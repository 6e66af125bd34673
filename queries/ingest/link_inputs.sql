-- A digest of all that link.sql reads. Most new lines of a transcript change none of it.
-- yakOS's rows only change when others are added or removed, so those are only counted.
with launches as (from raw.tool_uses where kind in ('dispatch', 'skill'))
select concat_ws(
    ' ',
    (select sum(hash(threads)) from (select * exclude (last_at) from raw.threads) as threads),
    (select sum(hash(launches)) from launches),
    (select sum(hash(results)) from raw.tool_results as results semi join launches using (key)),
    (select count(distinct thread_key) from raw.responses where in_child),
    (select sum(hash(endings)) from raw.endings),
    (select sum(hash(paths)) from raw.paths),
    (select (count(*), max(log_order))::varchar from raw.yakos_events),
    (select (count(*), max(log_order))::varchar from raw.hook_events)
)
