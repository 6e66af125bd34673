//! Tells how a tool call ended, and takes the client's own words off a command's output.

use std::borrow::Cow;
use std::sync::LazyLock;

use chrono::TimeDelta;
use regex::Regex;

use super::tools::TOOLS;
use super::wire::{Content, Error, Metadata, ToolState};
use crate::base::text::pattern;
use crate::ingest::transcripts::facts::{Outcome, ToolKind};
use crate::ingest::transcripts::{IMAGE_BYTES, Returned};

/// Nobody reads a question and answers it in less than this.
const LEAST_ANSWER_TIME: TimeDelta = TimeDelta::seconds(1);

/// How 1.x words a refusal, whether a person gave it or the client did for want of one.
pub(super) const REJECTED: &str = "The user rejected permission";

/// How 2.x begins to word a rule's denial.
pub(super) const DENIED: &str = "Permission denied: ";

/// It stands for an error that may hold what a person said.
const CHILD_DENIED: &str = "the subagent was denied a tool";

const NO_OUTPUT: &str = "(no output)";

/// What the client says after a command's output. 1.x has a tag for it, and 2.x a paragraph.
static EPILOGUE: LazyLock<Regex> =
    pattern!(r"\n\n(?:<(?:shell|bash)_metadata>\n[^<]*</\w+>|Command exceeded timeout of .*)\s*\z");

/// How a call ended.
#[derive(Clone)]
pub(super) struct Ending<'a> {
    pub(super) outcome: Outcome,
    /// The output, or the error.
    pub(super) text: Cow<'a, str>,
    pub(super) bytes: usize,
    pub(super) exit_code: Option<i64>,
}

/// What shows whether a person could have said no to a call.
#[derive(Clone, Copy)]
pub(super) struct Circumstances {
    pub(super) is_headless: bool,
    pub(super) took: TimeDelta,
}

impl<'a> Ending<'a> {
    /// `None` while the call has not ended.
    pub(super) fn of(state: &'a ToolState, kind: ToolKind, circumstances: Circumstances) -> Option<Self> {
        if state.status.is("error") {
            return Some(Self::of_error(state, kind, circumstances));
        }
        if !state.status.is("completed") {
            return None;
        }
        let text = state.output.text().or_else(|| state.content.iter().find_map(|content| content.text.text()));
        let text = text.unwrap_or_default();
        if kind == ToolKind::Shell {
            return Some(Self::of_command(&text, &state.metadata));
        }
        let size = |content: &Content| if content.is_image() { IMAGE_BYTES } else { content.text.size() };
        let bytes =
            state.output.size() + state.content.iter().map(size).sum::<usize>() + IMAGE_BYTES * state.attachments.len();
        // A script that throws still completes.
        let outcome = if state.metadata.error.is_true() { Outcome::Failed } else { Outcome::Ok };
        Some(Self { outcome, text, bytes, exit_code: None })
    }

    pub(super) fn of_command(text: &str, metadata: &Metadata) -> Self {
        let (output, epilogue) = text.split_at(EPILOGUE.find(text).map_or(text.len(), |found| found.start()));
        let output = if output == NO_OUTPUT { "" } else { output };
        let exit_code = metadata.exit.parse();
        let outcome = if exit_code.is_none() && text.contains("User aborted the command") {
            Outcome::Killed
        } else if epilogue.contains("timeout") || metadata.timeout.is_true() || metadata.signal.exists() {
            Outcome::Failed
        } else {
            Outcome::Ok
        };
        Self { outcome, text: output.to_owned().into(), bytes: output.len(), exit_code }
    }

    fn of_error(state: &'a ToolState, kind: ToolKind, circumstances: Circumstances) -> Self {
        let error: Option<&Error> = state.error.object();
        let text = state.error.text().map(Cow::from).or_else(|| error?.message.text()).unwrap_or_default();
        // The client quotes the error with which a subagent ended. A denial there has not stopped the dispatch itself.
        let is_denial = |(words, outcome): &(&str, Outcome)| *outcome != Outcome::Killed && text.contains(words);
        if kind == ToolKind::Dispatch && state.metadata.child().is_some() && TOOLS.stops.iter().any(is_denial) {
            return Self { outcome: Outcome::Failed, text: CHILD_DENIED.into(), bytes: text.len(), exit_code: None };
        }
        let is_of_type = |name| error.is_some_and(|error| error.kind.is(name));
        let is_instant = circumstances.took < LEAST_ANSWER_TIME;
        let outcome = if is_of_type("permission.rejected") {
            // A policy's reason and a person's feedback are both free text, so only the wait tells them apart.
            if is_instant || text.starts_with(DENIED) { Outcome::Blocked } else { Outcome::Refused }
        } else if text.starts_with(REJECTED) && circumstances.is_headless && is_instant {
            Outcome::Blocked
        } else if is_of_type("aborted") {
            Outcome::Killed
        } else {
            Outcome::Failed
        };
        Self { outcome, bytes: text.len(), text, exit_code: None }
    }

    pub(super) fn returned(&self) -> Returned<'_> {
        Returned { outcome: self.outcome, text: &self.text, bytes: self.bytes, exit_code: self.exit_code }
    }
}
