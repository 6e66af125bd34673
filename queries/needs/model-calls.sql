-- Any model response in the window.
select 'no transcripts cover the window'
where not exists (from window_model_calls)
