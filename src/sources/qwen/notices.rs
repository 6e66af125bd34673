//! Reads what tells of the end of a subagent or a command in the background.

use super::SOURCE;
use super::wire::ShellStatus;
use crate::ingest::json;
use crate::ingest::transcripts::facts::{Outcome, Thread};
use crate::ingest::transcripts::outcome::{self, Failure, tagged};
use crate::ingest::transcripts::{Place, RunState, Sink, ThreadState};

/// The outcome that a status stands for; `None` while the work goes on.
pub(super) fn ending(status: &str) -> Option<Outcome> {
    outcome::of_status(status).or((status == "cancelled").then_some(Outcome::Killed))
}

/// How a command has ended. The exit code of a failed one may be only in the words of its error.
fn ended(outcome: Outcome, exit_code: Option<&str>, error: Option<&str>) -> RunState {
    let code = exit_code.or_else(|| error?.strip_prefix("exited with code ")).and_then(|code| code.parse().ok());
    RunState::Ended(match (outcome, code) {
        (Outcome::Ok, _) => None,
        (Outcome::Failed, Some(code)) => Some(Failure::exited(code)),
        _ => Some(Failure::of(outcome, None)),
    })
}

/// The end of a command's output, as a notification quotes it.
fn output_tail(notice: &str) -> Option<String> {
    let (_, quoted) = notice.split_once("<output-tail ")?.1.split_once("</output-tail>")?.0.split_once('>')?;
    let escapes = [("&lt;", "<"), ("&gt;", ">"), ("&quot;", "\""), ("&apos;", "'"), ("&amp;", "&")];
    Some(escapes.iter().fold(quoted.to_owned(), |text, (escape, sign)| text.replace(escape, sign)))
}

/// One text holds all the notifications that have waited for the lead.
pub(super) fn notify(text: &str, session_id: &str, lead: &mut ThreadState, place: Place, sink: &mut Sink) {
    for notice in text.split("</task-notification>") {
        let (Some(id), Some(outcome)) = (tagged(notice, "task-id"), tagged(notice, "status").and_then(ending)) else {
            continue;
        };
        if tagged(notice, "kind") == Some("shell") {
            let state = ended(outcome, tagged(notice, "exit-code"), tagged(notice, "result"));
            lead.tell_of_running(id, state, &output_tail(notice).unwrap_or_default(), place, sink);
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
        let state = ended(outcome, file.exit_code.text().as_deref(), file.error.text().as_deref());
        let ts = file.end_time.time("endTime").unwrap_or(place.ts);
        thread.tell_of_running(&id, state, "", Place { ts, ..place }, sink);
    }
}
