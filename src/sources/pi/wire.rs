//! The parts of a pi entry that we read.

use std::borrow::Cow;

use crate::ingest::json::{List, Loose, Object, Reason, wire};
use crate::ingest::transcripts::{IMAGE_BYTES, Tokens};

wire! {
    "camelCase";
    struct Entry {
        #[serde(rename = "type")] kind,
        id, parent_id, parent_session, timestamp, cwd, name, model, model_id, summary, content, custom_type,
        details: Object<Details<'a>>,
        usage: Object<Usage<'a>>,
        message: Object<Message<'a>>,
    }
    struct Message {
        role, model, timestamp, duration_ms, stop_reason, response_id, tool_call_id, tool_name, is_error,
        command, output, exclude_from_context, sections, tools_added,
        content: Loose<'a, Block<'a>>,
        details: Object<Details<'a>>,
        nested_calls: Object<NestedCalls<'a>>,
        usage: Object<Usage<'a>>,
    }
    struct Block { #[serde(rename = "type")] kind, id, name, text, thinking, arguments }
    struct Usage { input, output, cache_read, cache_write, #[serde(rename = "cacheWrite1h")] cache_write_1h, total_tokens }
    struct NestedCalls { calls: List<NestedCall<'a>> }
    struct NestedCall { id, name, arguments, status, duration_ms, error }
    /// What an extension says of its subagents.
    struct Details { async_id, results: List<Child<'a>>, completions: List<Completion<'a>>, runs: List<Notified<'a>> }
    struct Child { agent, model, session_file, exit_code, status, success, usage: Object<Usage<'a>> }
    struct Completion { run_id, state, results: List<Child<'a>> }
    struct Notified { run_id, status, session_value }
}

impl Message<'_> {
    pub(super) fn text(&self) -> Cow<'_, str> {
        let in_blocks = || self.content.items().find_map(|block| block.text.text());
        self.content.text().map(Into::into).or_else(in_blocks).unwrap_or_default()
    }

    pub(super) fn size(&self) -> usize {
        let size = |block: &Block| {
            if block.kind.is("image") {
                IMAGE_BYTES
            } else {
                block.text.size() + block.thinking.size() + block.arguments.size()
            }
        };
        self.content.text().map_or_else(|| self.content.items().map(size).sum(), str::len)
    }
}

impl Usage<'_> {
    /// For a while, Google's models had their cache reads inside the input. The total shows it.
    pub(super) fn tokens(&self) -> Result<Tokens, Reason> {
        let tokens = Tokens::read(self.input, self.output, self.cache_read, self.cache_write)?;
        let has_cache_inside = Tokens::count(self.total_tokens)? == tokens.input + tokens.output;
        Ok(if has_cache_inside { tokens.without_cache_in_input() } else { tokens })
    }
}
