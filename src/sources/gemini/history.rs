//! Puts a session's records in order: each message once, as it was last written, and none dropped by a rewind.

use std::collections::HashMap;

use super::wire::Record;

/// One thing that happened in a session.
pub(super) enum Step<'a> {
    Message(Box<Record<'a>>),
    /// The history was replaced by this summary.
    Compaction(Box<Record<'a>>),
    /// The conversation went back to just before the message with this id.
    Rewind(String),
}

#[derive(Default)]
pub(super) struct History<'a> {
    pub(super) header: Record<'a>,
    /// Each with its line.
    pub(super) steps: Vec<(u64, Step<'a>)>,
    pub(super) passed_over: i64,
    positions: HashMap<String, usize>,
}

impl<'a> History<'a> {
    pub(super) fn add(&mut self, line: u64, mut record: Record<'a>) {
        if let Some(set) = record.set.take() {
            self.header.summary = set.summary.or(self.header.summary);
            let is_opening = self.steps.is_empty();
            set.messages.into_iter().for_each(|message| self.restate(line, message, is_opening));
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
            None => {
                self.positions.insert(id, self.steps.len());
                self.steps.push((line, Step::Message(message.into())));
            }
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
            None if message.role.is("user") && message.text().contains("<state_snapshot>") => {
                self.positions.insert(id, self.steps.len());
                self.steps.push((line, Step::Compaction(message.into())));
            }
            None if is_opening || message.tokens.input.exists() => self.write(line, message),
            // A compaction repeats the turns that it keeps under new ids.
            None => {}
        }
    }
}
