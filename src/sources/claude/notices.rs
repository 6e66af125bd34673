//! Reads the client's own lines: word that a child has ended, compactions, errors, what was on offer, and titles.

use chrono::{DateTime, Utc};

use super::state::State;
use super::wire::{self, Attachment, Line};
use super::{SessionPlace, child_key, hooks, start};
use crate::ingest::json::Raw;
use crate::ingest::transcripts::facts::{Disturbance, Ending, EventKind, NameKind, Outcome, key};
use crate::ingest::transcripts::outcome::{self, tagged};
use crate::ingest::transcripts::{Compaction, RunState, Sink};

const NOTIFICATION: &str = "<task-notification>";
const TEAMMATE: &str = "<teammate-message teammate_id=\"";

pub(super) fn read(line: &Line, at: &SessionPlace, state: &mut State, sink: &mut Sink) {
    if let Some(attachment) = line.attachment.object() {
        return read_attachment(line, attachment, at, state, sink);
    }
    let conversation = &mut state.thread(at).conversation;
    hooks::read_summary(line, at, conversation, sink);
    let has_hook_errors = line.hook_errors.parse::<Vec<Raw>>().is_some_and(|errors| !errors.is_empty());
    match line.subtype.text().as_deref() {
        Some("compact_boundary") => {
            let logged = line.compact_metadata.object().map_or_else(Compaction::default, |metadata| {
                let duration_ms = metadata.duration_ms.count("durationMs").ok().flatten();
                Compaction::triggered_by(metadata.trigger, duration_ms.map(|ms| ms as f64 / 1e3))
            });
            // An automatic compaction begins where the model would have been asked. When a person asked for one is not logged in time.
            let duration_s =
                logged.duration_s.or(conversation.idle_s(at.place.ts).filter(|_| logged.is_manual == Some(false)));
            conversation.compact(&at.id_of(line), Compaction { duration_s, ..logged }, at.place, sink);
        }
        Some("local_command") => conversation.disturb(Disturbance::SlashCommand),
        Some("api_error") => drop(conversation.event(EventKind::ApiError, &at.id_of(line), at.place, sink)),
        _ if has_hook_errors => drop(conversation.event(EventKind::HookError, &at.id_of(line), at.place, sink)),
        _ => {}
    }
    if let Some(number) = line.pr_number.text() {
        sink.name(at.session_id, NameKind::PullRequest, &number, at.place);
    }
    if let Some(title) = [line.custom_title, line.ai_title, line.summary].into_iter().find_map(Raw::text) {
        sink.name(at.session_id, NameKind::Title, &title, at.place);
    }
    if line.operation.text().as_deref() == Some("enqueue")
        && line.content.json().is_some_and(|json| json.contains("task-notification"))
    {
        read_notifications(&wire::text_of(line.content).unwrap_or_default(), at, state, sink);
    }
}

fn read_attachment(line: &Line, attachment: &Attachment, at: &SessionPlace, state: &mut State, sink: &mut Sink) {
    let conversation = &mut state.thread(at).conversation;
    hooks::read(line, attachment, at, conversation, sink);
    if let Some(mut parts) = conversation.start(at.place, sink) {
        start::read_attachment(line, attachment, &mut parts);
    }
    match attachment.kind.text().as_deref().unwrap_or_default() {
        "queued_command" => {
            let text = wire::text_of(attachment.prompt).unwrap_or_default();
            if at.place.in_child || text.contains(NOTIFICATION) || text.contains(TEAMMATE) {
                conversation.hear(text.len(), at.place.ts);
                read_notifications(&text, at, state, sink);
            } else {
                conversation.prompt(&at.id_of(line), wire::size_of(attachment.prompt), at.place, sink);
            }
        }
        "skill_listing" => {
            for (name, _) in start::skills(attachment) {
                sink.name(at.session_id, NameKind::OfferedSkill, &name, at.place);
            }
        }
        "deferred_tools_delta" => {
            for name in start::texts(attachment.added_names).iter().filter(|name| name.starts_with("mcp__")) {
                sink.name(at.session_id, NameKind::OfferedMcpTool, name, at.place);
            }
        }
        "hook_non_blocking_error" | "hook_error_during_execution" => {
            conversation.event(EventKind::HookError, &at.id_of(line), at.place, sink);
        }
        _ => {}
    }
}

/// Finds word that a background child or command has ended, or that a teammate has done its task.
pub(super) fn read_notifications(text: &str, at: &SessionPlace, state: &mut State, sink: &mut Sink) {
    for notification in text.split(NOTIFICATION).skip(1) {
        // The child's answer sits in the middle and may quote any tag.
        let (head, tail) = (notification.split("<result>").next(), notification.rsplit("</result>").next());
        let field = |name| head.and_then(|head| tagged(head, name));
        let (Some(id), Some(outcome)) = (field("task-id"), field("status").and_then(outcome::of_status)) else {
            continue;
        };
        if let Some(running) = state.running.key_of(key(&[id])).and_then(|call| state.running.get(call)) {
            let code = field("summary").and_then(|summary| summary.rsplit_once("exit code ")).map(|(_, code)| code);
            running.tell(
                RunState::ended(outcome, code.and_then(|code| code.trim_end_matches(')').parse().ok())),
                "",
                at.session_id,
                at.place,
                sink,
            );
        }
        let ending = ending(at.session_id, id, outcome, Some(at.place.ts), sink);
        ending.launch_key =
            field("tool-use-id").map(|id| key(&[id])).map(|id| state.launches.get(&id).copied().unwrap_or(id));
        let milliseconds = tail.and_then(|tail| tagged(tail, "duration_ms")?.parse::<u32>().ok());
        ending.duration_s = milliseconds.map(|ms| f64::from(ms) / 1e3);
    }
    for (name, message) in text.split(TEAMMATE).skip(1).filter_map(|message| message.split_once('"')) {
        let Some(&launch_key) = state.launches.get(&key(&["teammate", name])) else { continue };
        if message.contains("\"idle_notification\"") {
            let outcome = if message.contains("\"idleReason\":\"failed\"") { Outcome::Failed } else { Outcome::Ok };
            sink.facts.endings.push(Ending {
                key: launch_key ^ key(&["idle", &at.place.ts.to_rfc3339()]),
                ts: Some(at.place.ts),
                launch_key: Some(launch_key),
                outcome: outcome.name(),
                source_id: sink.source_id,
                ..Ending::default()
            });
        }
    }
}

pub(super) fn ending<'s>(
    session_id: &str,
    child_id: &str,
    outcome: Outcome,
    ts: Option<DateTime<Utc>>,
    sink: &'s mut Sink,
) -> &'s mut Ending {
    sink.facts.endings.push_mut(Ending {
        key: key(&[session_id, child_id, outcome.name()]),
        ts,
        thread_key: Some(child_key(session_id, child_id)),
        outcome: outcome.name(),
        source_id: sink.source_id,
        ..Ending::default()
    })
}
