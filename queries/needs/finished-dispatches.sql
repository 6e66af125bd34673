-- A dispatch in the window that succeeded or failed.
select 'no finished dispatches in the window'
where not exists (from window_dispatches where outcome in ('ok', 'failed'))
