//! Reads how long hooks took.

use chrono::TimeDelta;

use super::SessionPlace;
use super::wire::{Attachment, Line};
use crate::ingest::json::Raw;
use crate::ingest::transcripts::facts::Disturbance;
use crate::ingest::transcripts::{Conversation, Place, Sink};

/// An id that is shorter than this can recur.
const UNIQUE_ID_BYTES: usize = 20;

/// Reads the name of a hook that is running or has run, which tells why a session has started.
pub(super) fn read_name(name: Raw, conversation: &mut Conversation) {
    if name.is("SessionStart:resume") {
        conversation.disturb(Disturbance::Resume);
    }
}

/// Reads the line of one hook, which is written as it ends. Nothing waits for one that runs in the background.
pub(super) fn read(
    line: &Line,
    hook: &Attachment,
    at: &SessionPlace,
    conversation: &mut Conversation,
    sink: &mut Sink,
) {
    read_name(hook.hook_name, conversation);
    if let Some(event) = hook.hook_event.text().filter(|_| !hook.kind.is("async_hook_response")) {
        add(&run_id(hook.hooked_id, line, at), &event, hook, at.place, conversation, sink);
    }
}

/// Reads the summary of the hooks at the end of a turn. They begin together, and it is written when the last has ended.
pub(super) fn read_summary(line: &Line, at: &SessionPlace, conversation: &Conversation, sink: &mut Sink) {
    let longest = line.hook_infos.items().filter_map(took).max().unwrap_or_default();
    let event = if at.place.in_child { "SubagentStop" } else { "Stop" };
    for hook in line.hook_infos.items() {
        let place = Place { ts: at.place.ts - longest + took(hook).unwrap_or_default(), ..at.place };
        add(&run_id(line.hooked_id, line, at), event, hook, place, conversation, sink);
    }
}

/// What a hook's own line and the summary both call the occasion that it ran for.
fn run_id(logged: Raw, line: &Line, at: &SessionPlace) -> String {
    logged.string().filter(|id| id.len() >= UNIQUE_ID_BYTES).unwrap_or_else(|| at.id_of(line))
}

fn took(hook: &Attachment) -> Option<TimeDelta> {
    let milliseconds = hook.duration_ms.parse::<f64>().filter(|ms| (0.0..1e10).contains(ms))?;
    Some(TimeDelta::milliseconds(milliseconds as i64))
}

fn add(run_id: &str, event: &str, hook: &Attachment, place: Place, conversation: &Conversation, sink: &mut Sink) {
    if let Some(took) = took(hook) {
        let command = hook.command.text();
        let id = format!("{run_id} {event} {}", command.as_deref().unwrap_or_default());
        conversation.hook(&id, event, command.as_deref(), took.as_seconds_f64(), place, sink);
    }
}
