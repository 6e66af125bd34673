//! Reads what a tool returned to the model.
//!
//! A call may be told of several times. Its output says how many bytes entered the context, and the client's own
//! report says how it ended, so each result has a revision that ranks its outcome.

use chrono::{DateTime, Utc};
use serde_json::Value as Json;

use super::calls::{CallNotes, Role};
use super::header::thread_key;
use super::output::Output;
use super::wire::{Content, Payload};
use super::{Rollout, children};
use crate::ingest::transcripts::facts::{Outcome, ToolResult, is_unique, key};
use crate::ingest::transcripts::outcome::Failure;
use crate::ingest::transcripts::{Place, Sink};

/// The revision of a result that says how the work itself ended.
pub(super) const REPORTED: i64 = 1;

/// The revision of a refusal or an interruption, which the report calls a mere failure.
const STOPPED: i64 = 2;

/// A result with the outcome and the signature of an output.
pub(super) fn judged(key: u64, bytes: usize, output: &Output, is_shell: bool, place: Place, sink: &Sink) -> ToolResult {
    let mut result = sink.tool_result(key, bytes, place);
    if let Some(failure) = &output.failure {
        result.revision = if failure.outcome == Outcome::Failed { 0 } else { STOPPED };
        result.fail(Failure { error: failure.error.clone(), ..*failure });
    }
    result.sign(&output.body, is_shell, sink.path.as_deref());
    result
}

impl CallNotes {
    /// When the agent stopped waiting for it. A server that it left running took none of its time.
    pub(super) fn awaited_until(&self, ended_at: DateTime<Utc>) -> DateTime<Utc> {
        self.running.filter(|_| self.outlived_turn).map_or(ended_at, |(_, left_at)| left_at)
    }
}

impl Rollout {
    pub(super) fn output(&mut self, item: &Payload, place: Place, sink: &mut Sink) {
        self.responses.hear(0, place.ts);
        let Some(id) = item.call_id.text() else { return };
        let content = Content::of(item.output);
        let (id_hash, bytes, mut output) = (key(&[&id]), content.size() + item.tools.size(), Output::read(&content));
        let Some(mut open) = self.calls.open.remove(&id_hash) else {
            // A script may send further outputs, which fill the context like any other text.
            self.responses.hear(bytes, place.ts);
            if is_unique(&id) && output.failure.is_some() {
                sink.facts.tool_results.push(judged(id_hash, 0, &output, false, place, sink));
            }
            return;
        };
        let answer = || serde_json::from_str::<Json>(&content.text());
        let mut child_key = None;
        match open.notes.role {
            Role::Script => return self.end_script(open.key, &content, output, place, sink),
            Role::Polls(process) if output.process.is_none() => self.end_process(process, &mut output, place, sink),
            Role::Spawns => match answer() {
                Ok(answer) => child_key = Some(answer["agent_id"].as_str().map(thread_key)),
                Err(_) => output.failure = Some(Failure::read(&content.text())),
            },
            Role::AwaitsChildren => children::read_statuses(&answer().unwrap_or_default()["status"], place, sink),
            _ => {}
        }
        open.note_pull_request(&output.body, self.header.session_id(), place, sink);
        let mut result = judged(open.key, bytes, &output, open.is_shell, place, sink);
        (result.in_background, result.child_key) = (child_key.is_some(), child_key.flatten());
        if open.notes.role == Role::Asks || result.outcome == Outcome::Refused.name() {
            result.began_at = Some(place.ts);
        }
        for (at, file) in open.notes.files.iter().enumerate() {
            let (lines_added, lines_removed) = file.lines.filter(|_| output.failure.is_none()).unzip();
            let result_bytes = if at == 0 { result.result_bytes } else { 0 };
            sink.facts.tool_results.push(ToolResult {
                key: file.key,
                result_bytes,
                lines_added,
                lines_removed,
                ..result.clone()
            });
        }
        if open.notes.files.is_empty() {
            sink.facts.tool_results.push(result);
        }
        if let Some(process) = output.process.filter(|_| open.is_shell) {
            open.notes.running = Some((process, place.ts));
            self.calls.open.insert(id_hash, open);
        } else if open.notes.role == Role::Spawns {
            open.notes.has_ended = true;
            self.calls.open.insert(id_hash, open);
        }
    }

    /// A command has ended while a later call waited for it. How it ended is the command's outcome, not the wait's.
    fn end_process(&mut self, process: i64, output: &mut Output, place: Place, sink: &mut Sink) {
        // An error of the wait itself says nothing of the command.
        if output.failure.as_ref().is_some_and(|failure| failure.exit_code.is_none()) {
            return;
        }
        let with_id =
            self.calls.open.values_mut().filter(|open| open.notes.running.is_some_and(|(id, _)| id == process));
        let Some(command) = with_id.max_by_key(|open| open.notes.line) else { return };
        command.notes.has_ended = true;
        let result =
            judged(command.key, 0, output, true, Place { ts: command.notes.awaited_until(place.ts), ..place }, sink);
        sink.facts.tool_results.push(ToolResult { revision: REPORTED, ..result });
        command.note_pull_request(&output.body, self.header.session_id(), place, sink);
        output.failure = None;
    }
}
