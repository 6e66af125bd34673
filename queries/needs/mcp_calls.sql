select 'no call to an MCP tool finished in the window'
where not exists (from window_mcp_calls where outcome in ('ok', 'failed'))
