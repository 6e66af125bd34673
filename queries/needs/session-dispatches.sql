-- A dispatch in the window that a transcript recorded.
select 'no transcript shows a dispatch in the window'
where not exists (from window_dispatch_counts where is_subagent)
