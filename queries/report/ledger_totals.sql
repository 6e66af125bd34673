-- All money and all time in the two ledgers.
select (select sum(api_equivalent_usd) from window_ledger) as usd, (select sum(seconds) from window_time_ledger) as seconds
