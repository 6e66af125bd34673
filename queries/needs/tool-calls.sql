-- A tool call in the window whose outcome is known.
select 'no transcript shows a tool call in the window'
where not exists (from window_tool_calls where outcome is not null)
