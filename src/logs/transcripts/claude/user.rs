//! Reads what comes back to a model: tool results, and word that a background child has ended.

use chrono::{DateTime, Utc};

use super::wire::{self, Block, Line, ToolUseResult};
use super::{Place, State, child_key};
use crate::logs::json::Reason;
use crate::logs::transcripts::Sink;
use crate::logs::transcripts::facts::{Ending, Outcome, ToolResult, key};
use crate::logs::transcripts::outcome::{self, Failure, tagged};

const NOTIFICATION: &str = "<task-notification>";

pub(super) fn read(line: &Line, place: &Place, state: &mut State, sink: &mut Sink) {
    let Some(message) = line.message.object() else { return };
    let blocks = message.content.items();
    let texts = blocks
        .filter(|block| block.text.json().is_some_and(|json| json.contains(NOTIFICATION)))
        .map(|block| block.text.text());
    for text in texts.chain([message.content.text().map(Into::into)]).flatten() {
        notifications(&text, place.session_id, place.ts, sink);
    }

    let details = line.tool_use_result.object();
    for block in message.content.items() {
        let Some(call) = block.tool_use_id.text().map(|id| key(&[&id])) else { continue };
        let is_shell = state.open_shell_calls.remove(&call);
        let mut result = ToolResult {
            key: call,
            ts: place.ts,
            outcome: Outcome::Ok.name(),
            source_id: sink.job.source_id,
            ..ToolResult::default()
        };
        if block.is_error.is_true() {
            let failure = failure(line, block);
            result.fail(if is_shell { failure.without_output() } else { failure });
        } else if let Some(details) = details {
            add_child_details(&mut result, details, place.session_id);
        }
        sink.facts.tool_results.push(result);
    }

    // Older leads asked for a background child's result instead of being told.
    if let Some(task) = details.and_then(|details| details.task.object())
        && let (Some(id), Some(status)) = (task.task_id.text(), task.status.text())
    {
        ending(place.session_id, &id, &status, place.ts, sink);
    }
}

fn failure(line: &Line, block: &Block) -> Failure {
    let text = wire::text_of(block.content);
    let read = Failure::read(text.as_deref().or(line.tool_use_result.text()).unwrap_or_default());
    match line.tool_denial_kind.text().as_deref() {
        Some("user-rejected") => Failure::of(Outcome::Refused, None),
        Some("interrupted") => Failure::of(Outcome::Killed, None),
        Some("permission-rule") if read.outcome != Outcome::Blocked => {
            Failure::of(Outcome::Blocked, Some("denied by a permission rule"))
        }
        _ if line.tool_use_result.text() == Some("User rejected tool use") => Failure::of(Outcome::Refused, None),
        _ => read,
    }
}

fn add_child_details(result: &mut ToolResult, details: &ToolUseResult, session_id: &str) {
    result.child_key = details.agent_id.text().map(|id| child_key(session_id, &id));
    result.model = details.resolved_model.string();
    result.duration_s = details.total_duration_ms.count("totalDurationMs").ok().flatten().map(|ms| ms as f64 / 1e3);
    let status = details.status.text().unwrap_or_default();
    result.in_background = status.ends_with("_launched") || status == "teammate_spawned";
    if let Some(outcome) = outcome::of_status(&status).filter(|_| result.child_key.is_some()) {
        result.outcome = outcome.name();
    }
}

/// Reads the two other carriers of a notification: a queue operation and an attachment.
pub(super) fn read_queued(line: &Line, session_id: &str, sink: &mut Sink) -> Result<(), Reason> {
    let carried = match line.attachment.object() {
        Some(attachment) => (attachment.kind.text().as_deref() == Some("queued_command")).then_some(attachment.prompt),
        None => (line.operation.text().as_deref() == Some("enqueue")).then_some(line.content),
    };
    let notifying = carried.filter(|value| value.json().is_some_and(|json| json.contains("task-notification")));
    if let Some(text) = notifying.and_then(wire::text_of) {
        notifications(&text, session_id, line.timestamp.time("timestamp")?, sink);
    }
    Ok(())
}

fn notifications(text: &str, session_id: &str, ts: DateTime<Utc>, sink: &mut Sink) {
    for notification in text.split(NOTIFICATION).skip(1) {
        // The child's answer sits in the middle and may quote any tag.
        let (head, tail) = (notification.split("<result>").next(), notification.rsplit("</result>").next());
        let field = |name| head.and_then(|head| tagged(head, name));
        let (Some(id), Some(status)) = (field("task-id"), field("status")) else { continue };
        if let Some(ending) = ending(session_id, id, status, ts, sink) {
            ending.launch_key = field("tool-use-id").map(|id| key(&[id]));
            let milliseconds = tail.and_then(|tail| tagged(tail, "duration_ms")?.parse::<u32>().ok());
            ending.duration_s = milliseconds.map(|ms| f64::from(ms) / 1e3);
        }
    }
}

fn ending<'s>(
    session_id: &str,
    child_id: &str,
    status: &str,
    ts: DateTime<Utc>,
    sink: &'s mut Sink,
) -> Option<&'s mut Ending> {
    let outcome = outcome::of_status(status)?.name();
    sink.facts.endings.push(Ending {
        key: key(&[session_id, child_id, outcome]),
        ts,
        thread_key: Some(child_key(session_id, child_id)),
        outcome,
        source_id: sink.job.source_id,
        ..Ending::default()
    });
    sink.facts.endings.last_mut()
}
