-- The keys of the stored yakOS lines from $1 to $2.
select key from raw.yakos_events where ts between $1::timestamptz and $2::timestamptz
union all
select key from raw.hook_events where ts between $1::timestamptz and $2::timestamptz
