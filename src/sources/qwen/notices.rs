//! Reads what tells of the end of a subagent or a command in the background.

use super::SOURCE;
use super::wire::ShellStatus;
use crate::ingest::json;
use crate::ingest::transcripts::facts::{Outcome, Thread};
use crate::ingest::transcripts::outcome::{self, tagged};
use crate::ingest::transcripts::{Place, Sink, ThreadState};

/// The outcome that a status stands for; `None` while the work goes on.
pub(super) fn ending(status: &str) -> Option<Outcome> {
    outcome::of_status(status).or((status == "cancelled").then_some(Outcome::Killed))
}

/// The exit code of a command that has ended. That of a failed one may be only in the words of its error.
fn exit_code(outcome: Outcome, logged: Option<&str>, error: Option<&str>) -> Option<i64> {
    let code = logged.or_else(|| error?.strip_prefix("exited with code "));
    code.and_then(|code| code.parse().ok()).or((outcome == Outcome::Ok).then_some(0))
}

/// One text holds all the notifications that have waited for the lead.
pub(super) fn notify(text: &str, session_id: &str, lead: &mut ThreadState, place: Place, sink: &mut Sink) {
    for notice in text.split("</task-notification>") {
        let (Some(id), Some(outcome)) = (tagged(notice, "task-id"), tagged(notice, "status").and_then(ending)) else {
            continue;
        };
        if tagged(notice, "kind") == Some("shell") {
            let exit_code = exit_code(outcome, tagged(notice, "exit-code"), tagged(notice, "result"));
            lead.end_running(id, exit_code, place, sink);
        } else {
            sink.end_child(Thread::child(SOURCE.name, session_id, id).key, outcome, false, place.ts);
            let duration_ms = tagged(notice, "duration_ms").and_then(|ms| ms.parse::<u32>().ok());
            if let Some(ending) = sink.facts.endings.last_mut() {
                ending.duration_s = duration_ms.map(|ms| f64::from(ms) / 1e3);
            }
        }
    }
}

/// Takes a tool's output, in case it is the status file of a command.
pub(super) fn read_status(text: &str, thread: &mut ThreadState, place: Place, sink: &mut Sink) {
    let is_status = text.strip_prefix('{').is_some_and(|fields| fields.trim_start().starts_with(r#""id": "bg_"#));
    let Some(file) = is_status.then(|| json::parse::<ShellStatus>(text.trim().as_bytes()).ok()).flatten() else {
        return;
    };
    if let (Some(id), Some(outcome)) = (file.id.text(), file.status.text().as_deref().and_then(ending)) {
        let exit_code = exit_code(outcome, file.exit_code.text().as_deref(), file.error.text().as_deref());
        thread.end_running(&id, exit_code, Place { ts: file.end_time.time("endTime").unwrap_or(place.ts), ..place }, sink);
    }
}
