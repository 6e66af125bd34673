-- reads: logs
-- The tool calls of the sessions that the page has whole.
select
    session_id, dispatch_id, turn, model_call_id as call_id, ts as called_at, tool, relative_path, task, outcome, exit_code, error_signature,
    is_wait, outcome in ('failed', 'blocked') or error_signature is not null as went_wrong,
    duration_s, result_bytes, file, line
from window_tool_calls
semi join (from window_listed_sessions where is_whole) using (session_id)
order by session_id, ts, line, window_tool_calls.call_id
