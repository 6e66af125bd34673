//! What is kept of a transcript. Each fact has a key, so reading it again changes nothing.

use std::sync::Arc;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::outcome::Failure;
use crate::logs::shell::Command;
use crate::store::table_row;

/// A hash of some ids.
pub(super) fn key(parts: &[&str]) -> u64 {
    parts.iter().fold(0, |seed, part| xxh3_64_with_seed(part.as_bytes(), seed))
}

/// How a tool use or a child ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Outcome {
    Ok,
    Failed,
    /// The user said no.
    Refused,
    /// A permission rule, a sandbox or a hook said no.
    Blocked,
    Killed,
}

impl Outcome {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Failed => "failed",
            Self::Refused => "refused",
            Self::Blocked => "blocked",
            Self::Killed => "killed",
        }
    }
}

/// What a child is for, where it is not simply the answer to a call.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum ChildKind {
    /// A dispatch even without a call of its own: a workflow's agent, or one that Codex spawned.
    Spawned,
    WarmUp,
    Compaction,
    SideQuestion,
}

impl ChildKind {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Spawned => "spawned",
            Self::WarmUp => "warm-up",
            Self::Compaction => "compaction",
            Self::SideQuestion => "side question",
        }
    }
}

table_row! {
    #[derive(Clone, Debug, Default)]
    pub(super) struct Thread {
        key: u64,
        source: &'static str,
        session_id: String,
        child_id: Option<String>,
        parent_key: Option<u64>,
        kind: Option<&'static str>,
        agent: Option<String>,
        path: Option<Arc<str>>,
        started_at: Option<DateTime<Utc>>,
        last_at: Option<DateTime<Utc>>,
        headless: bool,
        prompt_hash: Option<u64>,
        launch_key: Option<u64>,
        source_id: u64,
    }
}

table_row! {
    #[derive(Clone, Debug, Default)]
    pub(super) struct Response {
        key: u64,
        thread_key: u64,
        in_child: bool,
        ts: DateTime<Utc>,
        path: Option<Arc<str>>,
        model: Option<Arc<str>>,
        price_model: Option<Arc<str>>,
        speed: &'static str,
        price_factor: f64,
        input_tokens: i64,
        output_tokens: i64,
        cache_read_tokens: i64,
        cache_write_5m_tokens: i64,
        cache_write_1h_tokens: i64,
        output_is_final: bool,
        file_born_at: DateTime<Utc>,
        source_id: u64,
        line: i64,
    }
}

table_row! {
    #[derive(Clone, Debug, Default)]
    pub(super) struct ToolUse {
        key: u64,
        thread_key: u64,
        in_child: bool,
        ts: DateTime<Utc>,
        path: Option<Arc<str>>,
        tool: String,
        input_hash: u64,
        command: Option<String>,
        programs: Option<String>,
        file_path: Option<String>,
        launched_agent: Option<String>,
        requested_model: Option<String>,
        prompt_hash: Option<u64>,
        file_born_at: DateTime<Utc>,
        source_id: u64,
        line: i64,
    }
}

table_row! {
    #[derive(Clone, Debug, Default)]
    pub(super) struct ToolResult {
        key: u64,
        ts: DateTime<Utc>,
        outcome: &'static str,
        error: Option<String>,
        exit_code: Option<i64>,
        child_key: Option<u64>,
        in_background: bool,
        duration_s: Option<f64>,
        model: Option<String>,
        source_id: u64,
    }
}

table_row! {
    #[derive(Clone, Debug, Default)]
    pub(super) struct Ending {
        key: u64,
        ts: DateTime<Utc>,
        thread_key: Option<u64>,
        launch_key: Option<u64>,
        outcome: &'static str,
        is_own_word: bool,
        duration_s: Option<f64>,
        source_id: u64,
    }
}

impl ToolUse {
    /// Makes this a shell call. Its description may differ from try to try, so only the script is hashed.
    pub(super) fn run(&mut self, script: Option<&str>) {
        let command = Command::of(script);
        (self.command, self.programs) = (command.text, command.programs);
        self.input_hash = script.map_or(self.input_hash, |script| key(&[script]));
    }
}

impl ToolResult {
    pub(super) fn fail(&mut self, failure: Failure) {
        (self.outcome, self.error, self.exit_code) = (failure.outcome.name(), failure.error, failure.exit_code);
    }
}

/// The facts of some lines.
#[derive(Debug, Default)]
pub(super) struct Facts {
    pub(super) threads: Vec<Thread>,
    pub(super) responses: Vec<Response>,
    pub(super) tool_uses: Vec<ToolUse>,
    pub(super) tool_results: Vec<ToolResult>,
    pub(super) endings: Vec<Ending>,
}

impl Facts {
    pub(super) fn len(&self) -> usize {
        self.threads.len() + self.responses.len() + self.tool_uses.len() + self.tool_results.len() + self.endings.len()
    }

    pub(super) fn absorb(&mut self, mut other: Self) {
        self.threads.append(&mut other.threads);
        self.responses.append(&mut other.responses);
        self.tool_uses.append(&mut other.tool_uses);
        self.tool_results.append(&mut other.tool_results);
        self.endings.append(&mut other.endings);
    }

    /// Adds a response. A response is written once per content block, and those copies fold here.
    pub(super) fn respond(&mut self, response: Response) {
        // Tool results and other threads' lines may lie between the copies, but never many.
        let earlier = self
            .responses
            .iter_mut()
            .rev()
            .take(8)
            .find(|earlier| (earlier.key, earlier.thread_key) == (response.key, response.thread_key));
        match earlier {
            Some(earlier) => {
                let output_is_final = earlier.output_is_final || response.output_is_final;
                if response.output_tokens > earlier.output_tokens {
                    *earlier = Response { ts: earlier.ts, line: earlier.line, path: earlier.path.take(), ..response };
                }
                earlier.output_is_final = output_is_final;
            }
            None => self.responses.push(response),
        }
    }

    /// The thread with this key, made by `new` if these facts do not hold it yet, as of a line.
    pub(super) fn thread(
        &mut self,
        key: u64,
        ts: DateTime<Utc>,
        path: &Option<Arc<str>>,
        new: impl FnOnce() -> Thread,
    ) -> &mut Thread {
        let at = self.threads.iter().rposition(|thread| thread.key == key).unwrap_or_else(|| {
            self.threads.push(Thread { key, ..new() });
            self.threads.len() - 1
        });
        let thread = &mut self.threads[at];
        thread.started_at = Some(thread.started_at.map_or(ts, |started| started.min(ts)));
        thread.last_at = thread.last_at.max(Some(ts));
        if thread.path.is_none() {
            thread.path.clone_from(path);
        }
        thread
    }
}
