-- Any model response in the window.
select 'no transcripts cover the window'
where not exists (from calls_in_scope where in_window(ts))
