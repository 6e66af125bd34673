//! Reads what a parent is told of its children.

use serde_json::Value as Json;

use super::header::thread_key;
use super::wire::Payload;
use super::{Rollout, SOURCE};
use crate::ingest::transcripts::facts::{Ending, ToolResult, key};
use crate::ingest::transcripts::outcome::{self, tagged};
use crate::ingest::transcripts::{Place, Sink};

impl Rollout {
    pub(super) fn child_activity(&mut self, item: &Payload, place: Place, sink: &mut Sink) {
        read_statuses(&item.agents_states.parse().unwrap_or_default(), place, sink);
        let Some(child_id) = item.new_thread_id.text().or_else(|| item.agent_thread_id.text()) else { return };
        match item.activity.text().as_deref() {
            None | Some("started") => {
                if let Some(call) = self.calls.key_of(item) {
                    let (child_key, result) = (Some(thread_key(&child_id)), sink.tool_result(call, 0, place));
                    sink.facts.tool_results.push(ToolResult { child_key, in_background: true, ..result });
                }
            }
            Some(activity) => ended(&child_id, &activity.into(), place, sink),
        }
    }
}

pub(super) fn read_notification(text: &str, place: Place, sink: &mut Sink) {
    let note = tagged(text, "subagent_notification").and_then(|json| serde_json::from_str::<Json>(json).ok());
    if let Some(note) = note
        && let Some(child_id) = note["agent_id"].as_str().or(note["agent_path"].as_str())
    {
        ended(child_id, &note["status"], place, sink);
    }
}

/// Reads an object that gives the status of some children by their id.
pub(super) fn read_statuses(statuses: &Json, place: Place, sink: &mut Sink) {
    for (child_id, status) in statuses.as_object().into_iter().flatten() {
        ended(child_id, status, place, sink);
    }
}

/// A status is a word, or an object whose one key is that word.
fn ended(child_id: &str, status: &Json, place: Place, sink: &mut Sink) {
    let word = status.as_str().or_else(|| status.as_object()?.keys().next().map(String::as_str));
    if let Some(outcome) = word.and_then(outcome::of_status) {
        sink.facts.endings.push(Ending {
            key: key(&[SOURCE.name, child_id, outcome.name()]),
            ts: Some(place.ts),
            thread_key: Some(thread_key(child_id)),
            outcome: outcome.name(),
            source_id: sink.source_id,
            ..Ending::default()
        });
    }
}
