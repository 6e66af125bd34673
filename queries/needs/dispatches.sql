-- Any dispatch in the window.
select 'no dispatches in the window'
where not exists (from window_dispatch_counts)
