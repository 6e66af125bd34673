//! Tells from a tool's output how it ended. Codex flags no error there, so the header that it adds has to tell.

use std::borrow::Cow;

use chrono::TimeDelta;

use super::wire::{Content, entries, whole};
use crate::ingest::json::Raw;
use crate::ingest::transcripts::RunState;
use crate::ingest::transcripts::facts::{Outcome, key};
use crate::ingest::transcripts::outcome::Failure;

/// How the errors open that the client gives in place of a tool's output.
const ERRORS: &[&str] = &[
    "apply_patch verification failed",
    "exec_command failed",
    "write_stdin failed",
    "execution error",
    "failed to parse function arguments",
    "unsupported call",
    "unsupported custom tool call",
    "unable to locate image",
    "tool call error",
];

/// How the lines of the header open.
const HEADINGS: &[&str] = &[
    "Chunk ID: ",
    "Wall time",
    "Process ",
    "Exit code: ",
    "Original token count: ",
    "Total output lines: ",
    "Script ",
];

/// The id of a command or a script that is still running.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Handle {
    Process(i64),
    Cell(i64),
}

impl Handle {
    pub(super) fn hash(self) -> u64 {
        key(&[&format!("{self:?}")])
    }
}

#[derive(Debug, Default)]
pub(super) struct Output {
    pub(super) failure: Option<Failure>,
    /// What the tool itself returned, or the error.
    pub(super) body: String,
    /// What it can be asked after by, if it is still running.
    pub(super) running: Option<Handle>,
    /// How long the tool itself ran.
    pub(super) took: Option<TimeDelta>,
    /// True when the code of a script threw an error.
    pub(super) has_thrown: bool,
}

/// Splits off the header. The lines after `Output:` are the tool's own, however they look.
fn split(text: &str) -> (&str, &str) {
    // Some builds open with the command, which may run over several lines.
    let after_command = text.starts_with("Command: ").then(|| text.find("\nChunk ID: ")).flatten();
    let text = after_command.map_or(text, |at| &text[at + 1..]);
    let header = text.split_inclusive('\n').take_while(|line| HEADINGS.iter().any(|start| line.starts_with(start)));
    let (header, rest) = text.split_at(header.map(str::len).sum());
    (header, rest.strip_prefix("Output:").filter(|_| !header.is_empty()).unwrap_or(rest).trim_start_matches('\n'))
}

fn length(seconds: Option<f64>) -> Option<TimeDelta> {
    seconds
        .filter(|seconds| (0.0..1e7).contains(seconds))
        .map(|seconds| TimeDelta::milliseconds((seconds * 1e3) as i64))
}

fn number_after(header: &str, start: &str) -> Option<i64> {
    header.lines().find_map(|line| line.strip_prefix(start)?.trim().parse().ok())
}

/// How the client's own error is to be understood. Its text may quote a command or a file, so none of it is kept.
fn rejection(error: &str) -> Failure {
    let first_line = error.lines().next().unwrap_or_default();
    if first_line.starts_with("patch rejected: ") {
        Failure::of(Outcome::Blocked, Some("outside the allowed folders"))
    } else if first_line.starts_with("exec_command failed") && first_line.contains("rejected by user") {
        Failure::of(Outcome::Refused, None)
    } else if first_line.starts_with("exec_command failed") && first_line.contains("{ message: \"Rejected(") {
        let is_forbidden = first_line.contains("policy forbids");
        Failure::of(Outcome::Blocked, Some(if is_forbidden { "denied by a permission rule" } else { "needs approval" }))
    } else {
        Failure::read(error).without_output()
    }
}

impl Output {
    pub(super) fn read(content: &Content) -> Self {
        let text = content.text();
        if text.starts_with("{\"output\"") {
            let output = entries(Raw::of(&text));
            let metadata = entries(output.get("metadata"));
            let took = length(metadata.get("duration_seconds").parse());
            return Self { took, ..Self::exited(whole(metadata.get("exit_code")), output.get("output").text()) };
        }
        let (header, body) = split(&text);
        if header.starts_with("Script failed") {
            let error = body.rsplit_once("Script error:").map_or("", |(_, error)| error.trim_start());
            return Self { failure: Some(rejection(error)), body: error.into(), has_thrown: true, ..Self::default() };
        }
        let code = number_after(header, "Process exited with code ").or_else(|| number_after(header, "Exit code: "));
        let mut output = Self::exited(code, Some(body.into()));
        output.running = (number_after(header, "Process running with session ID ").map(Handle::Process))
            .or_else(|| number_after(header, "Script running with cell ID ").map(Handle::Cell));
        let seconds = header.lines().find_map(|line| {
            line.strip_prefix("Wall time")?.strip_suffix(" seconds")?.trim_matches([':', ' ']).parse().ok()
        });
        output.took = length(seconds);
        if header.is_empty() {
            let failure = rejection(body);
            let has_failed = failure.outcome != Outcome::Failed || ERRORS.iter().any(|start| body.starts_with(start));
            output.failure = has_failed.then_some(failure);
        } else if header.starts_with("Script terminated") || code.is_none() && body == "aborted by user" {
            output.failure = Some(Failure::of(Outcome::Killed, None));
        }
        output
    }

    /// What it says of a command that was called or polled directly.
    pub(super) fn state(&self) -> RunState {
        if self.running.is_some() { RunState::Running } else { RunState::Ended(self.failure.clone()) }
    }

    fn exited(code: Option<i64>, body: Option<Cow<str>>) -> Self {
        let failure = code.filter(|code| *code != 0).map(Failure::exited);
        Self { failure, body: body.unwrap_or_default().into(), ..Self::default() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_header_and_the_clients_own_words_tell_of_a_failure() {
        for (text, expected) in [
            (
                "Chunk ID: a\nWall time: 1 seconds\nProcess exited with code 2\nOutput:\nx",
                Some((Outcome::Failed, Some(2))),
            ),
            (
                "Command: sh -c 'a\nb'\nChunk ID: a\nProcess exited with code 2\nOutput:\n",
                Some((Outcome::Failed, Some(2))),
            ),
            (
                r#"exec_command failed: CreateProcess { message: "Rejected(\"`rm` rejected: policy forbids it\")" }"#,
                Some((Outcome::Blocked, None)),
            ),
            ("Exit code: -1\nWall time: 0 seconds\nOutput:\n", Some((Outcome::Failed, Some(-1)))),
            ("Process exited with code 0\nOutput:\nExit code: 9", None),
            ("Wall time: 0.1 seconds\nOutput:\nunsupported call: x", None),
            (r#"{"output":"x","metadata":{"exit_code":1}}"#, Some((Outcome::Failed, Some(1)))),
            ("unsupported call: x", Some((Outcome::Failed, None))),
            ("Wall time: 3.0 seconds\naborted by user", Some((Outcome::Killed, None))),
            ("exec command rejected by user", Some((Outcome::Refused, None))),
            (
                "Script failed\nWall time 0 seconds\nOutput:\nScript error:\npatch rejected: read-only",
                Some((Outcome::Blocked, None)),
            ),
            ("Script running with cell ID 5\nWall time 0.1 seconds\nOutput:\n", None),
            ("Plan updated", None),
        ] {
            let json = serde_json::to_string(text).unwrap();
            let failure = Output::read(&Content::of(Raw::of(&json))).failure;
            assert_eq!(failure.map(|failure| (failure.outcome, failure.exit_code)), expected, "{text}");
        }
    }
}
