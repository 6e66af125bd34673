//! The parts of a Claude Code line that we read. Everything else is skipped without being copied.

use serde::Deserialize;

use crate::logs::json::{Loose, Raw};

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub(super) struct Line<'a> {
    #[serde(rename = "type")]
    pub(super) kind: Raw<'a>,
    pub(super) uuid: Raw<'a>,
    pub(super) parent_uuid: Raw<'a>,
    pub(super) timestamp: Raw<'a>,
    pub(super) session_id: Raw<'a>,
    pub(super) agent_id: Raw<'a>,
    pub(super) cwd: Raw<'a>,
    pub(super) is_sidechain: Raw<'a>,
    pub(super) entrypoint: Raw<'a>,
    pub(super) request_id: Raw<'a>,
    pub(super) is_api_error_message: Raw<'a>,
    pub(super) tool_denial_kind: Raw<'a>,
    pub(super) operation: Raw<'a>,
    /// On a queue operation, the text that was queued.
    pub(super) content: Raw<'a>,
    pub(super) message: Loose<'a, Message<'a>>,
    pub(super) tool_use_result: Loose<'a, ToolUseResult<'a>>,
    pub(super) attachment: Loose<'a, Attachment<'a>>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Message<'a> {
    pub(super) id: Raw<'a>,
    pub(super) model: Raw<'a>,
    pub(super) stop_reason: Raw<'a>,
    pub(super) content: Loose<'a, Block<'a>>,
    pub(super) usage: Loose<'a, Usage<'a>>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Block<'a> {
    #[serde(rename = "type")]
    pub(super) kind: Raw<'a>,
    pub(super) id: Raw<'a>,
    pub(super) name: Raw<'a>,
    pub(super) input: Raw<'a>,
    pub(super) text: Raw<'a>,
    pub(super) tool_use_id: Raw<'a>,
    pub(super) is_error: Raw<'a>,
    pub(super) content: Raw<'a>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Usage<'a> {
    #[serde(rename = "type")]
    pub(super) kind: Raw<'a>,
    pub(super) model: Raw<'a>,
    pub(super) input_tokens: Raw<'a>,
    pub(super) output_tokens: Raw<'a>,
    pub(super) cache_read_input_tokens: Raw<'a>,
    pub(super) cache_creation_input_tokens: Raw<'a>,
    pub(super) cache_creation: Loose<'a, CacheCreation<'a>>,
    pub(super) speed: Raw<'a>,
    pub(super) inference_geo: Raw<'a>,
    pub(super) iterations: Raw<'a>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct CacheCreation<'a> {
    pub(super) ephemeral_5m_input_tokens: Raw<'a>,
    pub(super) ephemeral_1h_input_tokens: Raw<'a>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct ToolInput<'a> {
    pub(super) command: Raw<'a>,
    pub(super) file_path: Raw<'a>,
    pub(super) notebook_path: Raw<'a>,
    pub(super) subagent_type: Raw<'a>,
    pub(super) model: Raw<'a>,
    pub(super) prompt: Raw<'a>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub(super) struct ToolUseResult<'a> {
    pub(super) status: Raw<'a>,
    pub(super) agent_id: Raw<'a>,
    pub(super) total_duration_ms: Raw<'a>,
    pub(super) resolved_model: Raw<'a>,
    pub(super) task: Loose<'a, PolledTask<'a>>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct PolledTask<'a> {
    pub(super) task_id: Raw<'a>,
    pub(super) status: Raw<'a>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Attachment<'a> {
    #[serde(rename = "type")]
    pub(super) kind: Raw<'a>,
    pub(super) prompt: Raw<'a>,
}

/// The `.meta.json` beside a child's transcript.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct ChildMeta {
    pub(super) agent_type: Option<String>,
    pub(super) tool_use_id: Option<String>,
}

impl Message<'_> {
    /// What a user or a parent wrote, whether as text or as a text block.
    pub(super) fn text(&self) -> Option<std::borrow::Cow<'_, str>> {
        self.content.text().map(Into::into).or_else(|| self.content.items().find_map(|block| block.text.text()))
    }
}

/// The text of a value that is either a string or a list of blocks.
pub(super) fn text_of(value: Raw<'_>) -> Option<std::borrow::Cow<'_, str>> {
    value.text().or_else(|| value.parse::<Vec<Block>>()?.iter().find_map(|block| block.text.text()))
}
