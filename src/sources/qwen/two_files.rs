//! Reads a session whose telemetry lines are in a file of their own, as they are in newer versions.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::wire::Line;
use super::{Session, State};
use crate::ingest::discover::log_stem;
use crate::ingest::reader::Document;
use crate::ingest::transcripts::{DocumentFormat, Sink};

pub(super) const FORMAT: DocumentFormat = DocumentFormat { read, depends_on: |path| vec![telemetry_of(path)] };

pub(super) const TELEMETRY_ENDING: &str = ".telemetry.json";

pub(super) fn telemetry_of(session: &Path) -> PathBuf {
    session.with_file_name(format!("{}{TELEMETRY_ENDING}", log_stem(session).unwrap_or_default()))
}

/// Gives the parser the lines of both files in the order of their times, as one file used to have them.
fn read(document: &Document, sink: &mut Sink) {
    let telemetry = document.companion(&telemetry_of(&document.path));
    let messages: Vec<(u64, Line)> = document.records();
    let mut events: Vec<Line> = telemetry.iter().flat_map(Document::records).map(|(_, event)| event).collect();
    for (number, reason) in telemetry.iter().flat_map(Document::take_faults) {
        document.reject(1, format!("line {number} of its {TELEMETRY_ENDING} file: {reason}"));
    }
    leave_answers_to(&messages, &mut events);

    let mut session =
        Session { path: document.path.clone(), state: State { numbers_prompts: true, ..State::default() } };
    let time = |line: &Line| line.timestamp.time("timestamp").ok();
    let mut events = events.iter().peekable();
    for (number, message) in &messages {
        while let Some(event) = events.next_if(|event| time(event) <= time(message)) {
            document.check(*number, session.take(event, *number, sink));
        }
        document.check(*number, session.take(message, *number, sink));
    }
    let last = messages.last().map_or(1, |(number, _)| *number);
    events.for_each(|event| document.check(last, session.take(event, last, sink)));
}

/// Drops the events of the lead's calls that have a message, so that such a call has one key with or without its telemetry.
///
/// The message of the latest call may be yet to come.
fn leave_answers_to(messages: &[(u64, Line)], events: &mut Vec<Line>) {
    let answered: HashSet<_> =
        messages.iter().filter_map(|(_, line)| Some(line.usage_metadata.tokens().ok()?.known())).collect();
    let is_leads_call = |line: &Line| line.system_payload.ui_event.is_of_conversation();
    if let Some(latest) = events.iter().rposition(is_leads_call) {
        events.remove(latest);
    }
    let has_message =
        |line: &Line| line.system_payload.ui_event.tokens().is_ok_and(|it| answered.contains(&it.known()));
    events.retain(|line| !(is_leads_call(line) && has_message(line)));
}
