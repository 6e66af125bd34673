//! Reads the messages of the lead.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::telemetry::Worker;
use super::tools::{self, Asked};
use super::wire::Line;
use super::{SOURCE, notices};
use crate::ingest::agent_name;
use crate::ingest::json::Reason;
use crate::ingest::transcripts::facts::{EventKind, Outcome, Response, Thread, ToolKind, key};
use crate::ingest::transcripts::{Place, Sink, Tokens};
use crate::sources::gemini::parts::Part;

/// Other calls may be logged between the two lines of one call, but never many.
const MAX_UNPAIRED: usize = 8;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Lead {
    pub(super) worker: Worker,
    /// The key of its latest answer's line.
    pub(super) last_answer: u64,
    /// Its calls of which one line has been read.
    unpaired: Vec<Unpaired>,
    pub(super) launches: Vec<Launch>,
    /// The tool calls that have ended, by the hash of their id. Their results are logged once all of them have.
    pub(super) ended: BTreeMap<u64, Ended>,
}

#[derive(Serialize, Deserialize)]
struct Unpaired {
    key: u64,
    tokens: Tokens,
    is_telemetry: bool,
}

/// A dispatch that has not returned, or whose child in the background has not shown yet.
#[derive(Serialize, Deserialize)]
pub(super) struct Launch {
    pub(super) id_hash: u64,
    pub(super) agent_hash: u64,
    pub(super) has_child: bool,
    in_background: bool,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Ended {
    pub(super) at: DateTime<Utc>,
    pub(super) was_asked: Option<bool>,
}

/// The id of the child, if this text says that one has started in the background.
fn launched(text: &str) -> Option<&str> {
    let line = text.strip_prefix("Background agent launched")?.lines().nth(1)?;
    line.strip_prefix("task_id: ").or_else(|| line.strip_prefix("agentId: "))?.split_whitespace().next()
}

impl Lead {
    /// The key of a call of the lead, which its telemetry and its message share, and whether this line adds to what is
    /// known of it. The two have the same counts, unless one of them has none.
    pub(super) fn pair(&mut self, own_key: u64, tokens: Tokens, is_telemetry: bool) -> (u64, bool) {
        let latest = |fits: &dyn Fn(Tokens) -> bool| {
            self.unpaired.iter().rposition(|call| call.is_telemetry != is_telemetry && fits(call.tokens))
        };
        if let Some(at) =
            latest(&|other| other == tokens).or_else(|| latest(&|other| other.sum().min(tokens.sum()) == 0))
        {
            let other = self.unpaired.remove(at);
            return (other.key, other.tokens.sum() < tokens.sum());
        }
        self.unpaired.drain(..self.unpaired.len().saturating_sub(MAX_UNPAIRED));
        self.unpaired.push(Unpaired { key: own_key, tokens, is_telemetry });
        (own_key, true)
    }

    pub(super) fn answer(&mut self, line: &Line, own_key: u64, place: Place, sink: &mut Sink) -> Result<(), Reason> {
        let tokens = line.usage_metadata.tokens()?;
        let output_bytes = line.message.parts.iter().map(Part::size).sum();
        let response_key = tokens.show_a_call(output_bytes).then(|| self.pair(own_key, tokens, false).0);
        (self.last_answer, self.worker.last_call) = (own_key, response_key);
        self.ended.clear();
        let thread = &mut self.worker.thread;
        if let Some(key) = response_key {
            let response = sink.response(key, line.model.text().as_deref(), place).with(tokens);
            thread.conversation.respond(Response { output_bytes: output_bytes as i64, ..response }, sink);
        }
        for call in line.message.parts.iter().map(|part| &part.function_call) {
            let Some(id) = call.id.or(call.name).text().filter(|_| call.name.exists()) else { continue };
            let asked = Asked::of(call.name, call.args);
            let agent = asked.argument("subagent_type").text().unwrap_or("general-purpose".into());
            let tool_use = asked.open(&id, (own_key, response_key), thread, place, sink);
            if asked.kind == ToolKind::Dispatch {
                tool_use.launched_agent = Some(agent_name(&agent));
                let (id_hash, agent_hash, in_background) = (key(&[&id]), key(&[&agent]), asked.runs_in_background());
                self.launches.push(Launch { id_hash, agent_hash, has_child: false, in_background });
            }
        }
        Ok(())
    }

    pub(super) fn result(&mut self, line: &Line, session_id: &str, place: Place, sink: &mut Sink) {
        let told = &line.tool_call_result;
        for (id, mut reply) in tools::replies(line) {
            let id_hash = key(&[&id]);
            let ended = self.ended.remove(&id_hash);
            let place = Place { ts: ended.map_or(place.ts, |ended| ended.at), ..place };
            if self.worker.close_script(&id, reply.bytes, place, sink) {
                continue;
            }
            if reply.outcome == Outcome::Killed && reply.text.contains("User intentionally cancelled") {
                // One interruption ends all the calls of an answer.
                let conversation = &self.worker.thread.conversation;
                conversation.note(EventKind::Interruption, &self.last_answer.to_string(), place, sink);
            }
            notices::read_status(&reply.text, &mut self.worker.thread, place, sink);

            // The client calls a dispatch a success however its subagent has ended.
            let (mut in_background, mut child_key) = (false, None);
            if let Some(launch) = self.launches.iter().rfind(|launch| launch.id_hash == id_hash)
                && reply.outcome == Outcome::Ok
            {
                let shown = &told.result_display;
                match shown.status.text().as_deref().and_then(notices::ending) {
                    Some(Outcome::Ok) => {}
                    Some(outcome) => reply.overrule(outcome, &shown.terminate_reason.text().unwrap_or_default()),
                    None => {
                        child_key =
                            launched(&reply.text).map(|child| Thread::child(SOURCE.name, session_id, child).key);
                        in_background = launch.in_background || shown.status.is("background") || child_key.is_some();
                    }
                }
            }
            self.launches.retain(|launch| launch.id_hash != id_hash || in_background && !launch.has_child);
            if let Some(result) = tools::close(&id, reply, told.error_type, &mut self.worker.thread, place, sink) {
                (result.in_background, result.child_key) = (in_background, child_key);
                result.was_asked = result.was_asked.or(ended.and_then(|ended| ended.was_asked));
            }
        }
    }

    pub(super) fn hear(&mut self, line: &Line, id: &str, session_id: &str, place: Place, sink: &mut Sink) {
        let (thread, parts) = (&mut self.worker.thread, &line.message.parts);
        if line.subtype.is("notification") {
            for text in parts.iter().filter_map(|part| part.text.text()) {
                notices::notify(&text, session_id, thread, place, sink);
            }
        }
        let bytes = parts.iter().map(Part::size).sum();
        let is_persons = line.provenance.is("real_user") || !line.provenance.exists() && !line.subtype.exists();
        if is_persons && (parts.is_empty() || !parts.iter().all(is_reminder)) {
            thread.conversation.prompt(id, bytes, place, sink);
        } else {
            thread.conversation.hear(bytes, place.ts);
        }
    }
}

fn is_reminder(part: &Part) -> bool {
    let text = part.text.text().unwrap_or_default();
    text.trim_start().starts_with("<system-reminder>") && text.trim_end().ends_with("</system-reminder>")
}
