//! Puts a session's records in order: each message once, as it was last written, and none dropped by a rewind.

use std::collections::{HashMap, HashSet};

use super::wire::Record;
use crate::ingest::transcripts::Compaction;
use crate::ingest::transcripts::facts::key;

/// The answer that the client puts after its summary.
const SUMMARY_ANSWER: &str = "Got it. Thanks for the additional context!";

/// One thing that happened in a session.
pub(super) enum Step<'a> {
    Message(Box<Record<'a>>),
    /// The history was replaced by this summary.
    Compaction(Box<Record<'a>>, Compaction),
    /// The conversation went back to just before the message with this id.
    Rewind(String),
    /// The client has opened the file again.
    Resume,
    /// This turned out to be a part of writing the history anew.
    Restated,
}

#[derive(Default)]
pub(super) struct History<'a> {
    pub(super) header: Record<'a>,
    /// Each with its line.
    pub(super) steps: Vec<(u64, Step<'a>)>,
    pub(super) passed_over: i64,
    positions: HashMap<String, usize>,
    /// The hashes of the summaries so far, since a history that is written anew repeats its summary too.
    summaries: HashSet<u64>,
}

impl<'a> History<'a> {
    pub(super) fn add(&mut self, line: u64, mut record: Record<'a>) {
        if let Some(set) = record.set.take() {
            self.header.summary = set.summary.or(self.header.summary);
            let is_opening = self.positions.is_empty();
            if set.session_id.exists() {
                self.steps.push((line, Step::Resume));
            }
            set.messages.into_iter().for_each(|message| self.restate(line, message, is_opening));
        } else if let Some(patch) = record.patch {
            let removed: Vec<String> = patch.remove_ids.parse().unwrap_or_default();
            let places = || removed.iter().filter_map(|id| self.positions.get(id).copied());
            if places().any(|at| matches!(&self.steps[at].1, Step::Message(message) if message.role.is("user"))) {
                self.take_back(places().max().map_or(0, |last| last + 1), false);
            }
        } else if let Some(id) = record.rewind_to.string() {
            self.steps.push((line, Step::Rewind(id)));
        } else if record.session_id.exists() {
            std::mem::take(&mut record.messages).into_iter().for_each(|message| self.write(line, message));
            self.header = record;
        } else {
            self.write(line, record);
        }
    }

    fn write(&mut self, line: u64, mut message: Record<'a>) {
        let Some(id) = message.id.string() else {
            self.passed_over += 1;
            return;
        };
        match self.positions.get(&id).map(|at| &mut self.steps[*at].1) {
            Some(Step::Message(earlier)) => {
                if !message.tokens.input.exists() {
                    message.tokens = std::mem::take(&mut earlier.tokens);
                }
                **earlier = message;
            }
            Some(_) => {}
            None if message.is_made_up_answer() => {
                self.take_back(0, message.text() == SUMMARY_ANSWER);
                self.steps.push((line, Step::Restated));
            }
            None => {
                if message.role.is("info") {
                    self.explain_compaction(&message.text());
                }
                self.positions.insert(id, self.steps.len());
                self.steps.push((line, Step::Message(message.into())));
            }
        }
    }

    /// Marks the user's messages at the end, from the step `first` on, as copies.
    ///
    /// The client writes a new history as ordinary messages under new ids, and then removes the old ones. So a copy shows
    /// only by what follows it: an answer that no model gave, or that removal.
    fn take_back(&mut self, first: usize, ends_in_summary: bool) {
        let is_users = |step: &Step| matches!(step, Step::Message(it) if it.role.is("user") && !it.is_tool_result());
        let end = self.steps.len();
        let start = end - self.steps[first..].iter().rev().take_while(|(_, step)| is_users(step)).count();
        for at in start..end {
            let Step::Message(message) = std::mem::replace(&mut self.steps[at].1, Step::Restated) else { continue };
            if !(message.has_snapshot() || ends_in_summary && at + 1 == end) {
                continue;
            }
            let is_new = self.summaries.insert(key(&[&message.text()]));
            // A compaction opens the file again, which a mere copy of its summary does not.
            if let [.., (_, before @ Step::Resume)] = &mut self.steps[..start] {
                *before = Step::Restated;
            } else if !is_new {
                continue;
            }
            self.steps[at].1 = Step::Compaction(message, Compaction::default());
        }
    }

    /// In a terminal, the client's own compaction is followed by a note, and one that a person asked for by an empty one.
    fn explain_compaction(&mut self, note: &str) {
        let is_copy =
            |step: &Step| matches!(step, Step::Restated) || matches!(step, Step::Message(it) if it.is_tool_result());
        if let Some((_, Step::Compaction(_, compaction))) = self.steps.iter_mut().rfind(|(_, step)| !is_copy(step))
            && (note.is_empty() || note.starts_with("Context compressed"))
        {
            compaction.is_manual = Some(note.is_empty());
        }
    }

    /// Takes a message from a list of the whole history, which has it in the API's form.
    fn restate(&mut self, line: u64, message: Record<'a>, is_opening: bool) {
        let id = message.id.string().unwrap_or_default();
        match self.positions.get(&id).map(|at| &mut self.steps[*at].1) {
            Some(Step::Message(earlier)) => {
                if message.tokens.input.exists() {
                    earlier.tokens = message.tokens;
                }
                if message.tool_calls.len() > earlier.tool_calls.len() {
                    earlier.tool_calls = message.tool_calls;
                }
            }
            Some(_) => {}
            None if message.has_snapshot() => {
                self.positions.insert(id, self.steps.len());
                self.steps.push((line, Step::Message(message.into())));
                self.take_back(self.steps.len() - 1, true);
            }
            None if is_opening || message.tokens.input.exists() => self.write(line, message),
            // A compaction repeats the turns that it keeps under new ids.
            None => {}
        }
    }
}
