-- The keys of the lines from $2 to $3 in the table $1.
select key from query_table($1) where ts between $2::timestamptz and $3::timestamptz
