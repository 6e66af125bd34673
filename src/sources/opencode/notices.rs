//! Reads the client's notices that a command or a subagent has ended in the background.

use std::sync::LazyLock;

use regex::Regex;

use super::results::Ending;
use super::session::{Session, child_key};
use super::wire::{Message, Part};
use crate::base::text::pattern;
use crate::ingest::transcripts::facts::Outcome;
use crate::ingest::transcripts::outcome;
use crate::ingest::transcripts::{Place, RunState, Sink};

static TASK: LazyLock<Regex> = pattern!(r#"\A<task id="([^"]+)" state="(\w+)">"#);

/// A command's output, inside the tag that quotes the command and before the line on how it ended.
static OUTPUT: LazyLock<Regex> =
    pattern!(r#"(?s)\A<shell id=.*?">\n(.*?)(?:\n\n(?:Exited with code|Killed by|Timed out)[^\n]*)?\n</shell>\s*\z"#);

fn outcome_of(state: &str) -> Option<Outcome> {
    if state == "cancelled" { Some(Outcome::Killed) } else { outcome::of_status(state) }
}

/// 1.x tells of a subagent in a text of its own making.
pub(super) fn take_tagged(part: &Part, place: Place, sink: &mut Sink) {
    let text = part.text.text().filter(|_| part.synthetic.is_true()).unwrap_or_default();
    if let Some(found) = TASK.captures(&text)
        && let Some(outcome) = outcome_of(&found[2])
    {
        sink.end_child(child_key(&found[1]), outcome, false, place.ts);
    }
}

impl Session {
    /// 2.x has the facts beside the text.
    pub(super) fn take_notice(&mut self, message: &Message, place: Place, sink: &mut Sink) {
        let metadata = &message.metadata;
        let Some(outcome) = metadata.state.text().and_then(|state| outcome_of(&state)) else { return };
        if let Some(child) = metadata.child_id.text() {
            sink.end_child(child_key(&child), outcome, false, place.ts);
        } else if let Some(shell_id) = metadata.shell_id.text() {
            let text = message.text.text().unwrap_or_default();
            let ending =
                Ending::of_command(OUTPUT.captures(&text).map_or("", |found| found.extract::<1>().1[0]), metadata);
            let state = match (if outcome == Outcome::Ok { ending.outcome } else { outcome }, ending.exit_code) {
                (Outcome::Ok, None) => RunState::Unknown,
                (Outcome::Ok, exit_code) => RunState::ended(Outcome::Ok, exit_code),
                (outcome, _) => RunState::ended(outcome, None),
            };
            self.state.tell_of_running(&shell_id, state, &ending.text, place, sink);
        }
    }
}
