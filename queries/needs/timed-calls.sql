-- A tool call in the window whose duration is known.
select 'no transcript shows how long a tool call in the window took'
where not exists (from window_tool_calls where duration_s is not null)
