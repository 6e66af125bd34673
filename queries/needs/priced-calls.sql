-- A model call in the window that has a price.
select if(exists (from window_steps where is_total is not true), 'no model call in the window has a price', 'no transcripts cover the window')
where not exists (from window_steps where is_total is not true and input_usd is not null)
