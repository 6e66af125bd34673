//! Reads tool calls and their results, with the calls that a script makes.

use std::sync::LazyLock;

use chrono::{DateTime, TimeDelta, Utc};
use regex::Regex;
use serde::{Deserialize, Serialize};

use super::wire::{Block, Message};
use super::{State, children, response};
use crate::base::text::pattern;
use crate::ingest::json::{Entries, Raw, Reason};
use crate::ingest::transcripts::facts::{Outcome, Response, ToolKind, key};
use crate::ingest::transcripts::{Place, Returned, Sink, ToolCall, Toolset};

const SCRIPT: &str = "codemode";

static TOOLS: Toolset = Toolset {
    kinds: &[
        (ToolKind::Read, &["read"]),
        (ToolKind::Edit, &["edit", "write"]),
        (ToolKind::Shell, &["bash", "powershell"]),
        (ToolKind::Search, &["grep", "find", "ls", "tool_search"]),
        (ToolKind::Web, &["web_search", "web_fetch", "fetch_content"]),
        (ToolKind::Dispatch, &["subagent"]),
        (ToolKind::Plan, &["todo"]),
    ],
    stops: &[
        ("Command aborted", Outcome::Killed),
        ("Operation aborted", Outcome::Killed),
        ("Skipped due to queued user message", Outcome::Killed),
    ],
};

/// Only an extension can stop a call, in words of its own. These are the words of pi and of the extensions that it ships.
static USUAL_STOP: LazyLock<Regex> = pattern!(
    r#"^(?:Blocked by user|Tool execution was blocked|(?:Dangerous|Plan mode:) command blocked|Path "[^"]*" is protected$)"#
);
static BY_A_PERSON: LazyLock<Regex> = pattern!(r"(?i)^[^\n]*(?:by (?:the )?user|user (?:denied|rejected|declined))");

/// How pi's own reasons for not running a call begin.
const NOT_RUN: &[&str] = &["Tool ", "Validation failed", "Operation aborted", "Skipped due to"];

/// The latest response, whose calls the results that follow belong to.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Asking {
    pub(super) scope: u64,
    pub(super) response_key: Option<u64>,
    pub(super) calls: usize,
    /// True for the builds that say how long each call ran, and so which calls never ran.
    pub(super) has_durations: bool,
}

fn duration(ms: Raw) -> Option<TimeDelta> {
    TimeDelta::try_milliseconds(ms.parse::<f64>().filter(|ms| *ms >= 0.0)? as i64)
}

pub(super) fn began_at(ended_at: DateTime<Utc>, ms: Raw) -> Option<DateTime<Utc>> {
    ended_at.checked_sub_signed(duration(ms)?)
}

/// A failed command's text ends with its exit code, and a subagent's opens with a line on how many more may start.
/// `has_run` is `None` where the log does not show it.
fn returned(has_failed: bool, has_run: Option<bool>, text: &str, bytes: usize) -> Returned<'_> {
    let is_pis_own = || NOT_RUN.iter().any(|words| text.starts_with(words));
    if has_failed && has_run != Some(true) && (USUAL_STOP.is_match(text) || has_run.is_some() && !is_pis_own()) {
        let outcome = if BY_A_PERSON.is_match(text) { Outcome::Refused } else { Outcome::Blocked };
        return Returned { outcome, bytes, ..Returned::new(true, "") };
    }
    let text = text.strip_prefix("Run fan-out: ").and_then(|rest| rest.split_once('\n')).map_or(text, |(_, rest)| rest);
    let exited = text.rsplit_once("Command exited with code ").filter(|_| has_failed);
    let (output, exit_code) =
        exited.and_then(|(output, code)| Some((output.trim_end(), code.trim().parse().ok()?))).unzip();
    Returned { bytes, exit_code, ..Returned::new(has_failed, output.unwrap_or(text)) }
}

impl State {
    pub(super) fn call(&mut self, block: &Block, place: Place, sink: &mut Sink) {
        let (id, tool) = (block.id.text().unwrap_or_default(), block.name.text().unwrap_or_default());
        self.start_call(&id, &tool, block.arguments, 0, place, sink);
    }

    fn start_call(&mut self, id: &str, tool: &str, input: Raw, revision: i64, place: Place, sink: &mut Sink) {
        let arguments = Entries::of(input).unwrap_or_default();
        // With an action, the tool asks after subagents or manages them, and starts none.
        let action = arguments.get("action").text().filter(|_| tool == "subagent");
        let kind = if action.is_some() { ToolKind::Other } else { TOOLS.kind_of(tool) };
        let Asking { scope, response_key, .. } = self.asking;
        let tool_use = self.calls.call(&ToolCall { id, tool, kind, input, scope, response_key }, place, sink);
        tool_use.revision = revision;
        tool_use.is_wait |= ["bg_wait", "subagent_wait"].contains(&tool) || action.as_deref() == Some("status");
        match kind {
            ToolKind::Shell => tool_use.timeout_s = arguments.get("timeout").parse(),
            ToolKind::Dispatch if arguments.has("agent") => {
                tool_use.prompt_hash = arguments.get("task").text().map(|task| children::task_hash(&task));
                self.open_launches.insert(key(&[id]));
            }
            // The children of a workflow or a list of tasks are dispatches by themselves.
            ToolKind::Dispatch => tool_use.launched_agent = None,
            _ => {}
        }
    }

    /// `id` is the message's own.
    pub(super) fn result(&mut self, message: &Message, id: &str, place: Place, sink: &mut Sink) -> Result<(), Reason> {
        // The children in the history that a fork has copied are those of the session that started them.
        let is_copy = self.is_fork && Some(place.ts) < self.began_at;
        let first_child = if is_copy { None } else { self.hear_of_children(message, place, sink)? };
        // A tool may call a model itself. Where it names children, this is only their sum.
        if let Some(used) =
            response(&message.usage, None, 0, id, place, sink)?.filter(|_| message.details.children().next().is_none())
        {
            self.calls.conversation.respond_aside(Response { is_total: true, ..used }, sink);
        }
        let (call_id, text) = (message.tool_call_id.text().unwrap_or_default(), message.text());
        if self.nested_calls(message, &call_id, place, sink) {
            return Ok(());
        }
        let has_run = self.asking.has_durations.then_some(message.duration_ms.exists());
        let returned = returned(message.is_error.is_true(), has_run, &text, message.size());
        let is_launch = self.open_launches.remove(&key(&[&call_id]));
        let child_key = first_child.or_else(|| self.launched_by(message, &text)).filter(|_| !is_copy);
        let Some(result) = self.calls.finish(&call_id, &returned, &TOOLS, place, sink) else { return Ok(()) };
        // The results of parallel calls are all logged when the last one has ended.
        if self.asking.calls == 1 {
            result.began_at = result.began_at.or(began_at(place.ts, message.duration_ms));
        }
        if is_launch {
            (result.child_key, result.in_background) = (child_key, message.details.async_id.exists());
            self.launches.extend(message.details.async_id.text().map(|run_id| (key(&[&run_id]), result.key)));
        }
        Ok(())
    }

    /// Adds the calls that a tool has made itself, and tells whether they stand for it, as they do for a script.
    fn nested_calls(&mut self, message: &Message, call_id: &str, place: Place, sink: &mut Sink) -> bool {
        let calls = &*message.nested_calls.calls;
        let explain_failure = !message.is_error.is_true() || calls.iter().any(|call| call.status.is("error"));
        let replace_it = message.tool_name.is(SCRIPT) && !calls.is_empty() && explain_failure;
        let bytes = if replace_it { message.size() } else { 0 };
        // Only their lengths are logged, so they are taken to have run one after another, as far as that fits.
        let mut at = began_at(place.ts, message.duration_ms).unwrap_or(place.ts);
        for (number, call) in calls.iter().enumerate() {
            let own_id = call.id.text().unwrap_or_default();
            let (id, revision) = if replace_it && number == 0 { (call_id, 1) } else { (&*own_id, 0) };
            let length = duration(call.duration_ms).unwrap_or_default();
            let ended_at = at.checked_add_signed(length).map_or(place.ts, |ended_at| ended_at.min(place.ts));
            let started = Place { ts: began_at(ended_at, call.duration_ms).unwrap_or(ended_at), ..place };
            self.start_call(id, &call.name.text().unwrap_or_default(), call.arguments, revision, started, sink);
            let (error, share) = (call.error.text().unwrap_or_default(), (bytes + number) / calls.len());
            let mut returned = returned(call.status.is("error"), None, &error, share);
            // A call that is still running when its script ends is cancelled.
            if call.status.is("unfinished") {
                returned.outcome = Outcome::Killed;
            }
            self.calls.finish(id, &returned, &TOOLS, Place { ts: ended_at, ..place }, sink);
            at = ended_at;
        }
        self.calls.conversation.hear_result(place.ts);
        replace_it
    }
}
