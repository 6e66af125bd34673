//! The parts of a Copilot CLI event that we read.

use crate::ingest::json::{List, Object, Reason, wire};
use crate::ingest::transcripts::Tokens;

wire! {
    "camelCase";
    struct Line { #[serde(rename = "type")] kind, id, timestamp, agent_id, data: Object<Data<'a>> }
    /// What any type of event may hold.
    struct Data {
        session_id, copilot_version, selected_model, new_model, chosen_model, title, info_type,
        context: Object<Context<'a>>, cwd, branch,
        content, transformed_content, source, is_autopilot_continuation,
        interaction_id, model, message_id, api_call_id, chunk_index, chunk_count, output_tokens, reasoning_text, parent_tool_call_id,
        tool_requests: List<Request<'a>>,
        tool_call_id, tool_name, arguments, mcp_server_name, mcp_tool_name, success, agent_name, cancelled,
        result: Object<Reply<'a>>,
        error: Object<Error<'a>>,
        shell_execution: Object<ShellExecution<'a>>,
        request_id, decision_source, hook_invocation_id, hook_type,
        kind: Object<Notice<'a>>,
        permission_request: Object<Request<'a>>,
        trigger, compaction_tokens_used: Object<Usage<'a>>,
        usage: Object<Usage<'a>>,
        model_metrics, usage_accounting_watermarks,
    }
    struct Context { cwd, branch, repository, repository_host }
    struct Request { tool_call_id, name, arguments, mcp_server_name, mcp_tool_name }
    struct Notice { shell_id, exit_code }
    struct Reply { content, kind }
    struct Error { message, code }
    struct ShellExecution { exit_code }
    struct Usage {
        input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, input, output, cached_input,
        model, duration, api_call_id, initiator, interaction_type, parent_tool_call_id, cache_ttl_seconds,
    }
    struct Metrics { requests: Object<Requests<'a>>, usage: Object<Usage<'a>> }
    struct Requests { count }
}

impl Usage<'_> {
    pub(super) fn has_counts(&self) -> bool {
        self.input_tokens.or(self.input).or(self.output_tokens).or(self.output).exists()
    }

    /// The input includes both cache counts. Early builds had shorter names for a compaction's.
    pub(super) fn tokens(&self) -> Result<Tokens, Reason> {
        let (input, output) = (self.input_tokens.or(self.input), self.output_tokens.or(self.output));
        let tokens =
            Tokens::read(input, output, self.cache_read_tokens.or(self.cached_input), self.cache_write_tokens)?;
        Ok(tokens.without_cache_in_input())
    }
}
