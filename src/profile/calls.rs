//! What the loops are told about a session.

use std::collections::HashMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// A moment since 1970, or a length of time.
pub(crate) type Micros = i64;

pub(super) const SECOND: Micros = 1_000_000;
pub(super) const MINUTE: Micros = 60 * SECOND;

/// The tokens of one call.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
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
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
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
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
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
    /// What has happened since the previous call that can make the cache useless.
    pub(crate) disturbance: Option<Arc<str>>,
    pub(crate) client_version: Option<Arc<str>>,
    pub(crate) started_at: Option<Micros>,
    pub(crate) finished_at: Option<Micros>,
}

/// One use of a tool.
#[derive(Clone, Debug, Default)]
pub(crate) struct ToolCall {
    pub(crate) key: u64,
    pub(crate) place: Place,
    /// The model call that asked for it.
    pub(crate) asked_by: Option<u64>,
    /// The key of the script that made it, if one did.
    pub(crate) script: Option<u64>,
    pub(crate) at: Micros,
    /// When the tool began to run, where the log shows it.
    pub(crate) began_at: Option<Micros>,
    /// When the agent had its answer, and could go on.
    pub(crate) returned_at: Option<Micros>,
    /// When a command that kept running after that came to its end.
    pub(crate) ended_at: Option<Micros>,
    /// The client stops waiting for it after this long.
    pub(crate) timeout: Option<Micros>,
    /// Whether a person was asked to allow it, where the log says so.
    pub(crate) was_asked: Option<bool>,
    /// True when it did nothing but wait for something that was running.
    pub(crate) is_wait: bool,
    /// The call or script that started what it waited for or wrote to.
    pub(crate) awaited: Option<u64>,
    pub(crate) tool: Option<Arc<str>>,
    /// As in the table `tool_calls`.
    pub(crate) kind: Option<Arc<str>>,
    pub(crate) task: Option<Arc<str>>,
    /// The agent that it handed work to.
    pub(crate) child: Option<Arc<str>>,
    pub(crate) result_bytes: i64,
}

/// A compaction or a hook whose time is logged.
#[derive(Clone, Debug, Default)]
pub(crate) struct Pause {
    pub(crate) place: Place,
    /// The event that the hook ran for. A compaction has none.
    pub(crate) hook: Option<Arc<str>>,
    pub(crate) starts: Micros,
    pub(crate) ends: Micros,
}

/// Something that was in a thread's context before its first call.
#[derive(Clone, Debug, Default)]
pub(crate) struct StartPart {
    pub(crate) thread: u64,
    pub(crate) kind: Arc<str>,
    pub(crate) name: Option<Arc<str>>,
    pub(crate) bytes: i64,
}

/// Work that was handed to a child, and has ended.
#[derive(Clone, Debug, Default)]
pub(crate) struct Dispatch {
    pub(crate) agent: Option<Arc<str>>,
    /// The child's thread, if its log was read.
    pub(crate) thread: Option<u64>,
    pub(crate) starts: Micros,
    pub(crate) ends: Micros,
}

/// All that a lead and its children did.
#[derive(Clone, Debug, Default)]
pub(crate) struct Session {
    pub(crate) calls: Vec<ModelCall>,
    pub(crate) tools: Vec<ToolCall>,
    pub(crate) pauses: Vec<Pause>,
    pub(crate) dispatches: Vec<Dispatch>,
    pub(crate) start_parts: Vec<StartPart>,
}

impl Session {
    /// Gives the lists the order that the loops expect, whatever order they were read in.
    pub(crate) fn sort(&mut self) {
        self.calls.sort_unstable_by_key(|call| (call.place.thread, call.stands_alone, call.at, call.line, call.key));
        self.tools.sort_unstable_by_key(|tool| (tool.at, tool.key));
        self.pauses.sort_by_key(|pause| (pause.ends, pause.starts, pause.place.thread, pause.hook.clone()));
        self.dispatches.sort_by_key(|child| (child.starts, child.ends, child.agent.clone(), child.thread));
        self.start_parts.sort_by(|a, b| (a.thread, &a.kind, &a.name).cmp(&(b.thread, &b.kind, &b.name)));
    }

    /// For each poll, the call that started what it polled. Of a script's calls, that is the last to end.
    pub(super) fn polled(&self) -> HashMap<u64, &ToolCall> {
        let mut started: HashMap<u64, Option<&ToolCall>> =
            self.tools.iter().filter_map(|poll| Some((poll.awaited?, None))).collect();
        let end = |tool: &ToolCall| tool.ended_at.or(tool.returned_at);
        for tool in self.tools.iter().filter(|tool| tool.awaited.is_none()) {
            for key in [Some(tool.key), tool.script].into_iter().flatten() {
                if let Some(last) = started.get_mut(&key).filter(|last| last.is_none_or(|last| end(last) < end(tool))) {
                    *last = Some(tool);
                }
            }
        }
        self.tools.iter().filter_map(|poll| Some((poll.key, started[&poll.awaited?]?))).collect()
    }
}
