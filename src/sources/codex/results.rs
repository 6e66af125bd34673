//! Reads what a tool returned to the model.
//!
//! A call may be told of several times. Its output says how many bytes entered the context, and the client's own
//! report says how it ended, so each result has a revision that ranks its outcome.

use chrono::{DateTime, Utc};
use serde_json::Value as Json;

use super::calls::{CallNotes, Role};
use super::header::thread_key;
use super::output::{Handle, Output};
use super::printed::Printed;
use super::wire::{Content, Payload};
use super::{Rollout, children};
use crate::ingest::transcripts::facts::{Outcome, ToolResult, is_unique, key};
use crate::ingest::transcripts::outcome::Failure;
use crate::ingest::transcripts::{OpenCall, Place, RunState, Sink};

/// The revision of a result that says how the work itself ended.
pub(super) const REPORTED: i64 = 1;

/// The revision of a refusal or an interruption, which the report calls a mere failure.
const STOPPED: i64 = 2;

/// A call's result, with the signature of its output.
pub(super) fn judged<Notes>(
    call: &OpenCall<Notes>,
    state: RunState,
    body: &str,
    bytes: usize,
    place: Place,
    sink: &Sink,
) -> ToolResult {
    let is_stopped = matches!(&state, RunState::Ended(Some(failure)) if failure.outcome != Outcome::Failed);
    let mut result = state.result(call, bytes, place, sink);
    result.sign(body, call.is_shell, sink.path.as_deref());
    ToolResult { revision: if is_stopped { STOPPED } else { 0 }, ..result }
}

impl CallNotes {
    /// When the agent stopped waiting for it. A server that it left running took none of its time.
    pub(super) fn awaited_until(&self, ended_at: DateTime<Utc>) -> DateTime<Utc> {
        self.left_at.filter(|_| self.outlived_turn).unwrap_or(ended_at)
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
                let call = OpenCall::new(id_hash, false, ());
                sink.facts.tool_results.push(judged(&call, output.state(), &output.body, 0, place, sink));
            }
            return;
        };
        let answer = || serde_json::from_str::<Json>(&content.text());
        let mut child_key = None;
        match open.notes.role {
            Role::Script => {
                if open.notes.awaited.is_some() {
                    self.pass_on(&open.notes, &content, &mut output, place, sink);
                }
                return self.end_script(&open, &content, output, place, sink);
            }
            Role::Polls | Role::AwaitsScript => self.pass_on(&open.notes, &content, &mut output, place, sink),
            Role::Spawns => match answer() {
                Ok(answer) => child_key = Some(answer["agent_id"].as_str().map(thread_key)),
                Err(_) => output.failure = Some(Failure::read(&content.text())),
            },
            Role::AwaitsChildren => children::read_statuses(&answer().unwrap_or_default()["status"], place, sink),
            _ => {}
        }
        open.note_pull_request(&output.body, self.header.session_id(), place, sink);
        let mut result = judged(&open, output.state(), &output.body, bytes, place, sink);
        result.began_at = result.began_at.or(output.took.map(|took| place.ts - took));
        (result.in_background, result.child_key) = (child_key.is_some(), child_key.flatten());
        if open.notes.role == Role::Asks {
            (result.began_at, result.was_asked) = (Some(place.ts), Some(true));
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
        if let Some(process) = output.running.filter(|_| open.is_shell) {
            self.calls.running.add(open.without_notes(), vec![process.hash()], place.ts);
            open.notes.left_at = Some(place.ts);
            self.calls.open.insert(id_hash, open);
        } else if open.is_shell && !open.notes.has_ended {
            open.notes.awaits_report = true;
            self.calls.open.insert(id_hash, open);
        } else if open.notes.role == Role::Spawns {
            open.notes.has_ended = true;
            self.calls.open.insert(id_hash, open);
        }
    }

    /// Gives what a poll says of a command to that command. How it ended is the command's outcome, not the poll's.
    fn pass_on(&mut self, poll: &CallNotes, content: &Content, output: &mut Output, place: Place, sink: &mut Sink) {
        // An error of the poll itself says nothing of the command.
        let is_own_error = output.failure.as_ref().is_some_and(|failure| failure.exit_code.is_none());
        let Printed { state, handles, body } = match poll.role {
            Role::Polls => Printed { state: output.state(), handles: Vec::new(), body: output.body.clone() },
            _ => Printed::read(content, output, 1, poll.prints_exit_code),
        };
        let (calls, running) = (&mut self.calls, output.running.take());
        let Some(awaited) = poll.awaited.filter(|_| !is_own_error || poll.role == Role::AwaitsScript) else {
            // The exit code of a command whose start is not logged is still no failure of the poll.
            output.failure = output.failure.take().filter(|_| is_own_error);
            return;
        };
        let mut direct_calls = calls.open.values_mut().filter(|open| open.key == awaited);
        let is_direct = direct_calls.next().map(|open| open.notes.has_ended |= running.is_none()).is_some();
        if let Some(command) = calls.running.get(awaited) {
            let new: Vec<_> =
                handles.into_iter().map(Handle::hash).filter(|new| !command.handles.contains(new)).collect();
            command.handles.extend(new);
            // Where the client reports a script's commands, the script's row may stand for another one of them.
            if is_direct || !calls.scripts.are_reported || is_own_error {
                command.tell(state, &body, self.header.session_id(), place, sink);
            }
        }
        output.failure = None;
    }
}
