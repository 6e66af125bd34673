//! What the loops are told about a session.

use std::sync::Arc;

/// A moment since 1970, or a length of time.
pub(crate) type Micros = i64;

/// The tokens of one call.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Usage {
    /// Input that was neither read from the cache nor written to it.
    pub(crate) input: i64,
    pub(crate) output: i64,
    pub(crate) cache_read: i64,
    pub(crate) cache_write_5m: i64,
    pub(crate) cache_write_1h: i64,
}

impl Usage {
    pub(crate) fn cache_write(&self) -> i64 {
        self.cache_write_5m.saturating_add(self.cache_write_1h)
    }

    /// All input, cached or not.
    pub(crate) fn context(&self) -> i64 {
        self.input.saturating_add(self.cache_read).saturating_add(self.cache_write())
    }
}

/// Where something happened, which decides who pays for it.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Place {
    pub(crate) session: u64,
    pub(crate) thread: u64,
    pub(crate) in_child: bool,
    /// Which of the person's prompts it served.
    pub(crate) turn: Option<i64>,
    /// The working folder.
    pub(crate) path: Option<Arc<str>>,
    pub(crate) branch: Option<Arc<str>>,
}

/// One response of a model.
#[derive(Clone, Debug, Default)]
pub(crate) struct ModelCall {
    pub(crate) key: u64,
    pub(crate) place: Place,
    pub(crate) at: Micros,
    /// Orders the calls of one moment.
    pub(crate) line: i64,
    /// The call whose context it goes on from. Without one, it follows the latest call of its thread.
    pub(crate) previous: Option<u64>,
    /// True for a call outside its conversation, such as an advisor's.
    pub(crate) stands_alone: bool,
    pub(crate) model: Option<Arc<str>>,
    pub(crate) usage: Usage,
    /// The size of what the model wrote. Old rows have none.
    pub(crate) output_bytes: Option<i64>,
    /// The size of the text, apart from tool results, that entered since the previous call.
    pub(crate) prompt_bytes: Option<i64>,
    pub(crate) follows_compaction: bool,
    /// Why the cache could not be used, where the client logs it.
    pub(crate) miss_reason: Option<Arc<str>>,
    pub(crate) started_at: Option<Micros>,
    pub(crate) finished_at: Option<Micros>,
}

/// A tool call that has a result.
#[derive(Clone, Debug, Default)]
pub(crate) struct ToolCall {
    pub(crate) key: u64,
    pub(crate) place: Place,
    /// The model call that asked for it.
    pub(crate) asked_by: Option<u64>,
    pub(crate) at: Micros,
    /// When the tool began to run, where the log shows it.
    pub(crate) began_at: Option<Micros>,
    pub(crate) returned_at: Option<Micros>,
    pub(crate) tool: Option<Arc<str>>,
    /// As in the table `tool_calls`.
    pub(crate) kind: Option<Arc<str>>,
    pub(crate) task: Option<Arc<str>>,
    /// The agent that it handed work to.
    pub(crate) child: Option<Arc<str>>,
    pub(crate) result_bytes: i64,
}

/// A compaction whose time is logged.
#[derive(Clone, Debug, Default)]
pub(crate) struct Compaction {
    pub(crate) place: Place,
    pub(crate) starts: Micros,
    pub(crate) ends: Micros,
}

/// Work that was handed to a child, and has ended.
#[derive(Clone, Debug, Default)]
pub(crate) struct Dispatch {
    pub(crate) agent: Option<Arc<str>>,
    pub(crate) starts: Micros,
    pub(crate) ends: Micros,
}

/// All that a lead and its children did.
#[derive(Clone, Debug, Default)]
pub(crate) struct Session {
    pub(crate) calls: Vec<ModelCall>,
    pub(crate) tools: Vec<ToolCall>,
    pub(crate) compactions: Vec<Compaction>,
    pub(crate) dispatches: Vec<Dispatch>,
}

impl Session {
    /// Gives the lists the order that the loops expect, whatever order they were read in.
    pub(crate) fn sort(&mut self) {
        self.calls.sort_unstable_by_key(|call| (call.place.thread, call.stands_alone, call.at, call.line, call.key));
        self.tools.sort_unstable_by_key(|tool| (tool.at, tool.key));
        self.compactions.sort_by_key(|compaction| (compaction.ends, compaction.place.thread));
        self.dispatches.sort_by(|a, b| (a.starts, a.ends, &a.agent).cmp(&(b.starts, b.ends, &b.agent)));
    }
}
