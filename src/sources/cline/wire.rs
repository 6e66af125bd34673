//! The parts of Cline's and Roo's files that we read.

use std::borrow::Cow;

use crate::ingest::json::{List, Loose, Object, wire};
use crate::ingest::transcripts::IMAGE_BYTES;

wire! {
    "camelCase";
    /// A session's messages, one entry of a task's `ui_messages.json`, or one of its history for the model.
    struct Record {
        session_id, agent, messages: List<Record<'a>>,
        #[serde(rename = "updated_at")] updated_at,
        id, role, ts,
        content: Loose<'a, Block<'a>>,
        model_info: Object<ModelInfo<'a>>,
        metrics: Object<Metrics<'a>>,
        metadata: Object<Metadata<'a>>,
        say, ask, text, partial,
    }
    struct ModelInfo { id, model_id }
    struct Metrics { input_tokens, output_tokens, cache_read_tokens, cache_write_tokens }
    struct Metadata { kind, title }
    /// The text of an entry that stands for a call, or for several.
    struct Request { request, tokens_in, tokens_out, cache_reads, cache_writes, cancel_reason, api_protocol }
    /// The text of an entry that stands for a tool call.
    struct ToolEntry { tool, path, server_name, tool_name }
    /// What the extension lists of a task.
    struct HistoryItem { id, workspace, cwd_on_task_initialization, parent_task_id, mode, model_id }
}

wire! {
    "snake_case";
    struct Block { #[serde(rename = "type")] kind, id, name, input, text, thinking, tool_use_id, is_error, content }
    /// One item of a tool's result.
    struct Item { text, result, error, success }
    struct Manifest { cwd, started_at, metadata: Object<Metadata<'a>> }
}

impl Block<'_> {
    /// How much of the context it fills, unless it is a tool's result.
    fn size(&self) -> usize {
        match self.kind.text().as_deref() {
            Some("image") => IMAGE_BYTES,
            Some("tool_result") => 0,
            _ => self.text.size() + self.thinking.size() + self.input.size() + self.content.size(),
        }
    }
}

impl Record<'_> {
    pub(super) fn size(&self) -> usize {
        self.content.text().map_or_else(|| self.content.items().map(Block::size).sum(), str::len)
    }

    pub(super) fn first_text(&self) -> Option<Cow<'_, str>> {
        self.content.text().map(Into::into).or_else(|| self.content.items().find_map(|block| block.text.text()))
    }
}
