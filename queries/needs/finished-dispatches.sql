-- A dispatch in the window that succeeded or failed.
select 'no finished dispatches in the window'
where not exists (from window_dispatch_counts where outcome in ('ok', 'failed'))
