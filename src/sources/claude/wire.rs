//! The parts of a Claude Code line that we read. Everything else is skipped without being copied.

use serde::Deserialize;

use crate::ingest::json::{Loose, Raw};
use crate::ingest::transcripts::IMAGE_BYTES;

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub(super) struct Line<'a> {
    #[serde(rename = "type")]
    pub(super) kind: Raw<'a>,
    pub(super) uuid: Raw<'a>,
    pub(super) parent_uuid: Raw<'a>,
    pub(super) timestamp: Raw<'a>,
    pub(super) session_id: Raw<'a>,
    /// On a fork's copy of a line, the session that it is from, in the newer and the older spelling.
    pub(super) request_session_id: Raw<'a>,
    pub(super) forked_from: Raw<'a>,
    pub(super) agent_id: Raw<'a>,
    pub(super) cwd: Raw<'a>,
    pub(super) is_sidechain: Raw<'a>,
    pub(super) entrypoint: Raw<'a>,
    pub(super) subtype: Raw<'a>,
    pub(super) git_branch: Raw<'a>,
    pub(super) version: Raw<'a>,
    pub(super) is_meta: Raw<'a>,
    pub(super) is_compact_summary: Raw<'a>,
    pub(super) attribution_skill: Raw<'a>,
    pub(super) hook_errors: Raw<'a>,
    pub(super) hook_infos: Loose<'a, Attachment<'a>>,
    /// On the summary of some hooks, what they ran for.
    #[serde(rename = "toolUseID")]
    pub(super) hooked_id: Raw<'a>,
    /// On the line that says that a tool has begun to run, its call.
    pub(super) tool_use_id: Raw<'a>,
    /// What an attachment was sent as.
    pub(super) rendered: Loose<'a, Block<'a>>,
    pub(super) shape: Loose<'a, Shape<'a>>,
    pub(super) pr_number: Raw<'a>,
    pub(super) ai_title: Raw<'a>,
    pub(super) custom_title: Raw<'a>,
    pub(super) summary: Raw<'a>,
    #[serde(rename = "parentToolUseID")]
    pub(super) parent_tool_use_id: Raw<'a>,
    /// On the text of a skill, the call that loaded it.
    #[serde(rename = "sourceToolUseID")]
    pub(super) source_tool_use_id: Raw<'a>,
    pub(super) permission_decision: Loose<'a, PermissionDecision<'a>>,
    pub(super) compact_metadata: Loose<'a, CompactMetadata<'a>>,
    pub(super) data: Loose<'a, Progress<'a>>,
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
    pub(super) diagnostics: Loose<'a, Diagnostics<'a>>,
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
    pub(super) thinking: Raw<'a>,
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
    pub(super) server_tool_use: Loose<'a, ServerToolUse<'a>>,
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
    pub(super) skill: Raw<'a>,
    pub(super) old_string: Raw<'a>,
    pub(super) new_string: Raw<'a>,
    pub(super) timeout: Raw<'a>,
    pub(super) run_in_background: Raw<'a>,
    pub(super) task_id: Raw<'a>,
    pub(super) bash_id: Raw<'a>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub(super) struct ToolUseResult<'a> {
    pub(super) status: Raw<'a>,
    pub(super) agent_id: Raw<'a>,
    pub(super) background_task_id: Raw<'a>,
    pub(super) task_id: Raw<'a>,
    pub(super) duration_ms: Raw<'a>,
    pub(super) total_duration_ms: Raw<'a>,
    pub(super) resolved_model: Raw<'a>,
    pub(super) task: Loose<'a, PolledTask<'a>>,
    pub(super) structured_patch: Loose<'a, Hunk<'a>>,
    /// For a write, `create` or `update`.
    #[serde(rename = "type")]
    pub(super) kind: Raw<'a>,
    pub(super) content: Raw<'a>,
    /// A teammate's name.
    pub(super) name: Raw<'a>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct PolledTask<'a> {
    #[serde(rename = "exitCode")]
    pub(super) exit_code: Raw<'a>,
    pub(super) task_id: Raw<'a>,
    pub(super) status: Raw<'a>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub(super) struct Attachment<'a> {
    #[serde(rename = "type")]
    pub(super) kind: Raw<'a>,
    pub(super) prompt: Raw<'a>,
    pub(super) content: Raw<'a>,
    pub(super) names: Raw<'a>,
    pub(super) added_names: Raw<'a>,
    pub(super) added_types: Raw<'a>,
    pub(super) added_lines: Raw<'a>,
    pub(super) added_blocks: Raw<'a>,
    pub(super) built_in_types: Raw<'a>,
    pub(super) files: Loose<'a, InstructionFile<'a>>,
    pub(super) system_prompt: Raw<'a>,
    pub(super) hook_event: Raw<'a>,
    pub(super) hook_name: Raw<'a>,
    #[serde(rename = "toolUseID")]
    pub(super) hooked_id: Raw<'a>,
    pub(super) command: Raw<'a>,
    pub(super) duration_ms: Raw<'a>,
    /// What a call of the client's own was for.
    pub(super) source: Raw<'a>,
    pub(super) sent: Loose<'a, Message<'a>>,
    pub(super) came: Loose<'a, Message<'a>>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub(super) struct Progress<'a> {
    #[serde(rename = "type")]
    pub(super) kind: Raw<'a>,
    pub(super) agent_id: Raw<'a>,
    pub(super) hook_name: Raw<'a>,
    pub(super) elapsed_time_seconds: Raw<'a>,
    /// A line of a child's transcript.
    pub(super) message: Loose<'a, Line<'a>>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub(super) struct PermissionDecision<'a> {
    pub(super) source: Raw<'a>,
    pub(super) reason_type: Raw<'a>,
}

/// What every request of a conversation opens with.
#[derive(Debug, Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Shape<'a> {
    pub(super) system: Raw<'a>,
    pub(super) tools: Raw<'a>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct InstructionFile<'a> {
    pub(super) path: Raw<'a>,
    pub(super) content: Raw<'a>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub(super) struct CompactMetadata<'a> {
    pub(super) trigger: Raw<'a>,
    pub(super) duration_ms: Raw<'a>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Diagnostics<'a> {
    pub(super) cache_miss_reason: Loose<'a, Block<'a>>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct ServerToolUse<'a> {
    pub(super) web_search_requests: Raw<'a>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Hunk<'a> {
    pub(super) lines: Raw<'a>,
}

/// The `.meta.json` beside a child's transcript.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct ChildMeta {
    pub(super) agent_type: Option<String>,
    /// For a teammate, `agent_type` is only its name.
    pub(super) custom_agent_type: Option<String>,
    pub(super) tool_use_id: Option<String>,
}

impl PermissionDecision<'_> {
    /// Whether a person made it just now. A rule in the user's own settings is logged as the user's decision too.
    pub(super) fn is_a_persons(&self) -> bool {
        self.source.text().is_some_and(|source| source.starts_with("user")) && !self.reason_type.is("rule")
    }
}

impl Block<'_> {
    /// How much of the context it fills, apart from a tool's result.
    pub(super) fn size(&self) -> usize {
        match self.kind.json() {
            Some("\"image\"" | "\"document\"") => IMAGE_BYTES,
            _ => self.text.size() + self.thinking.size() + self.input.size(),
        }
    }
}

/// The size of a value that is either a string or a list of blocks.
pub(super) fn size_of(value: Raw) -> usize {
    let blocks = value.json().filter(|json| json.starts_with('[')).and_then(|_| value.parse::<Vec<Block>>());
    blocks.map_or_else(|| value.size(), |blocks| blocks.iter().map(Block::size).sum())
}

impl Message<'_> {
    pub(super) fn size(&self) -> usize {
        self.content.text().map_or_else(|| self.content.items().map(Block::size).sum(), str::len)
    }

    /// What a user or a parent wrote, whether as text or as a text block.
    pub(super) fn text(&self) -> Option<std::borrow::Cow<'_, str>> {
        self.content.text().map(Into::into).or_else(|| self.content.items().find_map(|block| block.text.text()))
    }
}

/// The text of a value that is either a string or a list of blocks.
pub(super) fn text_of(value: Raw<'_>) -> Option<std::borrow::Cow<'_, str>> {
    value.text().or_else(|| value.parse::<Vec<Block>>()?.iter().find_map(|block| block.text.text()))
}
