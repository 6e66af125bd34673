-- A row if any plan's window was ever logged as used up.
select true from raw.rate_limits where used_pct >= 100 limit 1
