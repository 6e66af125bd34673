//! What a span says of itself, in the GenAI conventions and in OpenInference's.

use chrono::{DateTime, Utc};

use super::wire::{self, Sent};
use crate::ingest::json::Reason;
use crate::ingest::transcripts::Tokens;

const INPUT: &[&str] = &["gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt"];
const OUTPUT: &[&str] = &["gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens", "llm.token_count.completion"];
const CACHE_READ: &[&str] = &[
    "gen_ai.usage.cache_read.input_tokens",
    "gen_ai.usage.cache_read_input_tokens",
    "gen_ai.usage.details.cache_read_tokens",
    "llm.token_count.prompt_details.cache_read",
];
const CACHE_WRITE: &[&str] = &[
    "gen_ai.usage.cache_creation.input_tokens",
    "gen_ai.usage.cache_creation_input_tokens",
    "gen_ai.usage.cache_write.input_tokens",
    "gen_ai.usage.details.cache_write_tokens",
    "llm.token_count.prompt_details.cache_write",
];

pub(super) const SESSION: &[&str] = &["gen_ai.conversation.id", "session.id"];
pub(super) const MODEL: &[&str] = &["gen_ai.response.model", "gen_ai.request.model", "llm.model_name"];
pub(super) const AGENT: &[&str] = &["gen_ai.agent.name", "agent.name"];
pub(super) const ANSWER: &[&str] =
    &["gen_ai.output.messages", "llm.output_messages.0.message.content", "gen_ai.completion.0.content"];
pub(super) const PERMISSION: &[&str] = &["github.copilot.permission.result"];
pub(super) const TOOL: &[&str] = &["gen_ai.tool.name", "tool.name", "traceloop.entity.name"];
pub(super) const TOOL_ID: &[&str] = &["gen_ai.tool.call.id", "tool.id"];
pub(super) const TOOL_INPUT: &[&str] = &[
    "gen_ai.tool.call.arguments",
    "tool_arguments",
    "gcp.vertex.agent.tool_call_args",
    "traceloop.entity.input",
    "input.value",
];
pub(super) const TOOL_OUTPUT: &[&str] = &[
    "gen_ai.tool.call.result",
    "tool_response",
    "gcp.vertex.agent.tool_response",
    "traceloop.entity.output",
    "output.value",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Role {
    Call,
    Tool,
    Agent,
    /// A step that holds other steps. Its counts, if it has any, are their sums.
    Chain,
    Other,
}

pub(super) struct Span<'a> {
    pub(super) sent: Sent<'a>,
    pub(super) trace_id: String,
    pub(super) id: String,
    pub(super) parent_id: Option<String>,
    pub(super) started_at: DateTime<Utc>,
    pub(super) ended_at: DateTime<Utc>,
    pub(super) role: Role,
    pub(super) tokens: Tokens,
    /// True when another file holds it. It then only explains the spans of this one.
    pub(super) is_elsewhere: bool,
}

impl<'a> Span<'a> {
    pub(super) fn of(sent: Sent<'a>) -> Result<Self, Reason> {
        let item = sent.item;
        let kind = sent.get(&["gen_ai.operation.name", "openinference.span.kind", "traceloop.span.kind"]).text();
        let mut tokens = Tokens::read(sent.get(INPUT), sent.get(OUTPUT), sent.get(CACHE_READ), sent.get(CACHE_WRITE))?;
        // Claude Code's spans repeat its log events.
        let is_repeat = item.name.text().is_some_and(|name| name.starts_with("claude_code."));
        let is_embedding = matches!(kind.as_deref(), Some("embeddings" | "EMBEDDING"))
            || sent.get(&["llm.request.type"]).is("embedding");
        let role = match kind.as_deref() {
            _ if is_repeat || is_embedding => {
                tokens = Tokens::default();
                Role::Other
            }
            Some("chat" | "generate_content" | "text_completion" | "LLM") => Role::Call,
            Some("execute_tool" | "TOOL" | "tool") => Role::Tool,
            Some("invoke_agent" | "AGENT" | "agent") => Role::Agent,
            Some("invoke_workflow" | "execute_task" | "CHAIN" | "workflow" | "task") => Role::Chain,
            _ if tokens.sum() > 0 => Role::Call,
            _ => Role::Other,
        };
        let started_at = wire::time(item.start_time_unix_nano, "startTimeUnixNano")?;
        Ok(Self {
            sent,
            trace_id: wire::id(item.trace_id).ok_or("a span has no traceId")?,
            id: wire::id(item.span_id).ok_or("a span has no spanId")?,
            parent_id: wire::id(item.parent_span_id),
            started_at,
            ended_at: wire::time(item.end_time_unix_nano, "endTimeUnixNano").unwrap_or(started_at).max(started_at),
            role,
            tokens: tokens.without_cache_in_input(),
            is_elsewhere: false,
        })
    }

    /// Why it failed, which may be empty; `None` if it did not.
    pub(super) fn error(&self) -> Option<String> {
        let (status, kind) = (&self.sent.item.status, self.sent.get(&["error.type"]));
        let has_failed = kind.exists() || status.code.text().is_some_and(|code| code == "2" || code.ends_with("ERROR"));
        has_failed.then(|| status.message.string().or_else(|| kind.string()).unwrap_or_default())
    }
}
