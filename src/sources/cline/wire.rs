//! The parts of Cline's and Roo's files that we read.

use std::borrow::Cow;

use chrono::{DateTime, Utc};

use crate::ingest::json::{List, Loose, Object, wire};
use crate::ingest::transcripts::IMAGE_BYTES;

wire! {
    "camelCase";
    /// A session's messages, one entry of a task's `ui_messages.json`, or one of its history for the model.
    struct Record {
        session_id, agent, messages: List<Record<'a>>,
        origin: Object<Origin<'a>>,
        #[serde(rename = "updated_at")] updated_at,
        #[serde(rename = "system_prompt")] system_prompt,
        id, role, ts,
        content: Loose<'a, Block<'a>>,
        model_info: Object<ModelInfo<'a>>,
        metrics: Object<Metrics<'a>>,
        metadata: Object<Metadata<'a>>,
        say, ask, text, partial,
    }
    struct Origin { parent_thread_id, subagent, version }
    struct ModelInfo { id, model_id, provider_id }
    struct Metrics { input_tokens, output_tokens, cache_read_tokens, cache_write_tokens }
    /// Of a message, or of a whole session.
    struct Metadata { kind, reason, display_role, user_run_span, generated_at, title, git: Object<Git<'a>> }
    struct Git { branch }
    /// A session's tool result, or one item of it.
    struct Item {
        #[serde(rename = "type")] kind,
        text, result, error, success, content, is_error, finish_reason, mode,
    }
    /// The text of an entry that stands for a call, or for several.
    struct Request { request, tokens_in, tokens_out, cache_reads, cache_writes, cancel_reason, api_protocol }
    /// The text of an entry that stands for a tool call.
    struct ToolEntry {
        tool, path, content, server_name, tool_name,
        batch_files: List<ToolEntry<'a>>,
        diff_stats: Object<DiffStats<'a>>,
    }
    struct DiffStats { added, removed }
    /// The text of an entry that says how a hook, a retry or some subagents stand, or a tool's result in Roo's JSON.
    struct Status { status, hook_name, has_json_response, failed, #[serde(rename = "type")] kind, message, error }
    /// What the extension lists of a task.
    struct HistoryItem { id, workspace, cwd_on_task_initialization, parent_task_id, mode, model_id }
}

wire! {
    "snake_case";
    struct Block { #[serde(rename = "type")] kind, id, name, input, text, thinking, tool_use_id, is_error, content }
    struct Manifest { cwd, started_at, interactive, metadata: Object<Metadata<'a>> }
    /// Each list has an item for each time that its values changed.
    struct TaskMetadata { model_usage: List<Setting<'a>>, environment_history: List<Setting<'a>> }
    struct Setting { ts, model_id, model_provider_id, cline_version }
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

impl<'a> Record<'a> {
    pub(super) fn size(&self) -> usize {
        self.content.text().map_or_else(|| self.content.items().map(Block::size).sum(), str::len)
    }

    /// The blocks of one type.
    pub(super) fn blocks(&self, kind: &str) -> impl Iterator<Item = &Block<'a>> {
        self.content.items().filter(move |block| block.kind.is(kind))
    }

    /// What an entry of a task is.
    pub(super) fn entry_kind(&self) -> Cow<'a, str> {
        self.say.or(self.ask).text().unwrap_or_default()
    }

    pub(super) fn time(&self) -> Option<DateTime<Utc>> {
        self.ts.time("ts").ok()
    }

    pub(super) fn first_text(&self) -> Option<Cow<'_, str>> {
        self.content.text().map(Into::into).or_else(|| self.content.items().find_map(|block| block.text.text()))
    }
}
