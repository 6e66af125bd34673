//! What is kept of a transcript. Each fact has a key, so reading it again changes nothing.

use std::sync::Arc;

use chrono::{DateTime, Utc};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::copies;
pub(crate) use super::kinds::{ChildKind, Disturbance, EventKind, NameKind, Outcome, ToolKind};
use super::outcome::Failure;
pub(crate) use super::response::Response;
use crate::ingest::shell::{Command, Exit};
use crate::ingest::signature;
use crate::store::table_row;

/// A hash of some ids.
pub(crate) fn key(parts: &[&str]) -> u64 {
    parts.iter().fold(0, |seed, part| xxh3_64_with_seed(part.as_bytes(), seed))
}

/// Whether an id is random enough to stand for one call everywhere. Some providers number their calls
/// per session or per response (`call_0`, `functions.Bash:0`), and a relay may give all of them one id.
pub(crate) fn is_unique(id: &str) -> bool {
    let longest_run = id.split(|c: char| !c.is_ascii_alphanumeric()).map(str::len).max().unwrap_or(0);
    longest_run >= 20 && !id.contains(':')
}

table_row! {
    #[derive(Clone, Debug, Default)]
    pub(crate) struct Thread {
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
        /// The hash of the id of the call that started it.
        launch_key: Option<u64>,
        repository: Option<String>,
        /// The agent's name if nothing else gives one.
        default_agent: Option<&'static str>,
        /// True when its parent need not be told of a child's end, so that the child's last word counts.
        trusts_last_word: bool,
        /// True when a client's own transcript may hold the same calls. That one then counts.
        is_secondhand: bool,
        source_id: u64,
    }
}

table_row! {
    #[derive(Clone, Debug, Default)]
    pub(crate) struct ToolUse {
        key: u64,
        thread_key: u64,
        in_child: bool,
        ts: DateTime<Utc>,
        path: Option<Arc<str>>,
        id_hash: u64,
        response_key: Option<u64>,
        tool: String,
        kind: &'static str,
        task: Option<String>,
        branch: Option<Arc<str>>,
        turn: Option<i64>,
        skill: Option<String>,
        client_version: Option<Arc<str>>,
        input_hash: u64,
        command: Option<String>,
        programs: Option<String>,
        typed_programs: Option<String>,
        /// The client stops waiting for the tool after this long.
        timeout_s: Option<f64>,
        /// True when it does nothing but wait for something that is running.
        is_wait: bool,
        /// The call or script that started what it waits for or writes to.
        awaited_key: Option<u64>,
        file_path: Option<String>,
        launched_agent: Option<String>,
        requested_model: Option<String>,
        /// A later line may know better than an earlier one. Of two facts with one key, the higher revision counts.
        revision: i64,
        prompt_hash: Option<u64>,
        file_born_at: DateTime<Utc>,
        source_id: u64,
        line: i64,
    }
}

table_row! {
    #[derive(Clone, Debug, Default)]
    pub(crate) struct ToolResult {
        key: u64,
        ts: DateTime<Utc>,
        outcome: &'static str,
        error: Option<String>,
        exit_code: Option<i64>,
        child_key: Option<u64>,
        in_background: bool,
        duration_s: Option<f64>,
        model: Option<String>,
        /// When the tool began to run, where the log shows it.
        began_at: Option<DateTime<Utc>>,
        /// Whether a person was asked to allow it, where the log says so.
        was_asked: Option<bool>,
        /// When the agent went on, if the command was then still running. `ts` is the last word of that command.
        left_at: Option<DateTime<Utc>>,
        result_bytes: i64,
        error_signature: Option<String>,
        lines_added: Option<i64>,
        lines_removed: Option<i64>,
        revision: i64,
        source_id: u64,
    }
}

table_row! {
    #[derive(Clone, Debug, Default)]
    pub(crate) struct Ending {
        key: u64,
        ts: Option<DateTime<Utc>>,
        thread_key: Option<u64>,
        launch_key: Option<u64>,
        outcome: &'static str,
        is_own_word: bool,
        duration_s: Option<f64>,
        source_id: u64,
    }
}

table_row! {
    #[derive(Clone, Debug, Default)]
    pub(crate) struct SessionEvent {
        key: u64,
        thread_key: u64,
        ts: DateTime<Utc>,
        path: Option<Arc<str>>,
        in_child: bool,
        branch: Option<Arc<str>>,
        kind: &'static str,
        turn: Option<i64>,
        bytes: Option<i64>,
        duration_s: Option<f64>,
        is_manual: Option<bool>,
        /// The event that a hook ran for, and what its command does.
        hook: Option<String>,
        task: Option<String>,
        starts_plan: bool,
        revision: i64,
        file_born_at: DateTime<Utc>,
        source_id: u64,
        line: i64,
    }
}

table_row! {
    #[derive(Clone, Debug)]
    pub(crate) struct SessionName {
        key: u64,
        thread_key: u64,
        ts: DateTime<Utc>,
        path: Option<Arc<str>>,
        kind: &'static str,
        name: String,
        source_id: u64,
    }
}

table_row! {
    /// The size of something that was in a thread's context before its first call.
    #[derive(Clone, Debug)]
    pub(crate) struct StartPart {
        key: u64,
        thread_key: u64,
        ts: DateTime<Utc>,
        path: Option<Arc<str>>,
        kind: &'static str,
        name: Option<String>,
        bytes: i64,
        source_id: u64,
    }
}

table_row! {
    #[derive(Clone, Debug, Default)]
    pub(crate) struct RateLimit {
        key: u64,
        thread_key: u64,
        ts: DateTime<Utc>,
        path: Option<Arc<str>>,
        name: Option<String>,
        plan: Option<String>,
        window_s: Option<i64>,
        used_pct: f64,
        resets_at: Option<DateTime<Utc>>,
        source_id: u64,
    }
}

table_row! {
    /// A call that an older release knew under another key.
    #[derive(Clone, Debug)]
    pub(crate) struct Rekeyed {
        key: u64,
        former_key: u64,
        ts: DateTime<Utc>,
    }
}

impl RateLimit {
    /// The use is the whole account's, so a level has one key in all sessions. `slot` tells a plan's windows apart.
    pub(crate) fn keyed(self, source: &str, slot: &str) -> Self {
        // The end of a window is logged a second earlier or later from call to call.
        const RESET_STEP_S: i64 = 600;
        const DAY_S: i64 = 86_400;
        let Self { name, window_s, used_pct, .. } = &self;
        let period = match self.resets_at {
            Some(at) => (at.timestamp() + RESET_STEP_S / 2) / RESET_STEP_S,
            None => self.ts.timestamp() / DAY_S,
        };
        Self { key: key(&[source, &format!("{name:?} {slot} {window_s:?} {period} {used_pct}")]), ..self }
    }
}

impl ToolUse {
    /// Makes this a shell call, and returns what its exit code will mean.
    ///
    /// Its description may differ from try to try, so only the script is hashed.
    pub(crate) fn run(&mut self, script: Option<&str>) -> Exit {
        let Command { text, programs, typed_programs, task, exit } = Command::of(script);
        (self.command, self.programs, self.typed_programs, self.task) = (text, programs, typed_programs, task);
        self.kind = ToolKind::Shell.name();
        self.input_hash = script.map_or(self.input_hash, |script| key(&[script]));
        exit
    }
}

impl ToolResult {
    pub(crate) fn fail(&mut self, failure: Failure) {
        (self.outcome, self.error, self.exit_code) = (failure.outcome.name(), failure.error, failure.exit_code);
    }

    /// Takes the signature from what the tool returned. The outcome must have been set.
    pub(crate) fn sign(&mut self, output: &str, is_shell: bool, cwd: Option<&str>) {
        if self.outcome == Outcome::Failed.name() {
            self.error_signature = signature::of_failure(output, cwd);
        } else if is_shell
            && [Outcome::Ok, Outcome::Running, Outcome::Unknown].map(Outcome::name).contains(&self.outcome)
        {
            self.error_signature = signature::of_passed(output, cwd);
        }
    }
}

/// The facts of some lines.
#[derive(Debug, Default)]
pub(crate) struct Facts {
    pub(crate) threads: Vec<Thread>,
    pub(crate) responses: Vec<Response>,
    pub(crate) tool_uses: Vec<ToolUse>,
    pub(crate) tool_results: Vec<ToolResult>,
    pub(crate) endings: Vec<Ending>,
    pub(crate) session_events: Vec<SessionEvent>,
    pub(crate) session_names: Vec<SessionName>,
    pub(crate) start_parts: Vec<StartPart>,
    pub(crate) rate_limits: Vec<RateLimit>,
    pub(crate) rekeyed: Vec<Rekeyed>,
    /// The keys of the responses that their line calls a copy of another session's. The store has that session too, and
    /// so does without them.
    pub(crate) copied_responses: Vec<u64>,
}

impl Facts {
    pub(crate) fn len(&self) -> usize {
        let calls = self.responses.len() + self.tool_uses.len() + self.tool_results.len();
        let names = self.session_names.len() + self.start_parts.len();
        calls + names + self.threads.len() + self.endings.len() + self.session_events.len()
    }

    pub(crate) fn absorb(&mut self, mut other: Self) {
        self.threads.append(&mut other.threads);
        self.responses.append(&mut other.responses);
        self.tool_uses.append(&mut other.tool_uses);
        self.tool_results.append(&mut other.tool_results);
        self.endings.append(&mut other.endings);
        self.session_events.append(&mut other.session_events);
        self.session_names.append(&mut other.session_names);
        self.start_parts.append(&mut other.start_parts);
        self.rate_limits.append(&mut other.rate_limits);
        self.rekeyed.append(&mut other.rekeyed);
        self.copied_responses.append(&mut other.copied_responses);
    }

    /// Adds a response. A response is written once per content block, and those copies fold here.
    pub(crate) fn respond(&mut self, response: Response) {
        // Tool results and other threads' lines may lie between the copies, but never many.
        let earlier = self
            .responses
            .iter_mut()
            .rev()
            .take(8)
            .find(|earlier| (earlier.key, earlier.thread_key) == (response.key, response.thread_key));
        match earlier {
            Some(earlier) => *earlier = copies::merged(&[(&*earlier).into(), (&response).into()]).unwrap_or(response),
            None => self.responses.push(response),
        }
    }

    /// The thread with this key, made by `new` if these facts do not hold it yet, as of a line.
    pub(crate) fn thread(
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
