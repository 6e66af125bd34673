-- A model call in the window that has a price.
select if(exists (from window_model_calls), 'no model call in the window has a price', 'no transcripts cover the window')
where not exists (from window_model_calls where input_usd is not null)
