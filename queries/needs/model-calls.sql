-- Any model response in the window.
select 'no transcripts cover the window'
where not exists (from unpriced_calls() where in_scope(project) and in_window(ts))
