//! Reads the telemetry events in a session: every model call, and the tool calls of children and of scripts.

use std::collections::BTreeMap;

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};

use super::child::{self, CallKeys};
use super::lead::Ended;
use super::tools::{self, Asked};
use super::wire::{ChildMeta, Event};
use super::{SOURCE, Session, as_copy};
use crate::ingest::agent_name;
use crate::ingest::json::Reason;
use crate::ingest::reader::Document;
use crate::ingest::transcripts::facts::{EventKind, Outcome, Response, Thread, ToolKind, ToolResult, key};
use crate::ingest::transcripts::{Place, Sink, ThreadState};
use crate::sources::gemini::reply::Reply;

/// A call in a script says more than any line about the script itself.
const NESTED_REVISION: i64 = 2;

/// The lead or a child.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Worker {
    pub(super) thread: ThreadState,
    pub(super) last_call: Option<u64>,
    /// By the hash of its id, the key of each running script whose row a call in it has taken.
    scripts: BTreeMap<u64, u64>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Child {
    worker: Worker,
    keys: CallKeys,
    /// True while an API error is its last word.
    has_failed: bool,
}

/// A prompt's id is `SESSION########NUMBER` for the lead, and `SESSION#CHILD#ROUND` for a child.
fn child_of(prompt_id: &str) -> Option<&str> {
    let (_, rest) = prompt_id.split_once('#')?;
    Some(rest.rsplit_once('#')?.0).filter(|child| !child.is_empty() && !child.starts_with('#'))
}

impl Event<'_> {
    /// The client's own compaction has the id of the prompt during which it happens, so only its text tells it.
    fn is_compaction(&self) -> bool {
        self.prompt_id.text().is_some_and(|id| id.starts_with("compress-"))
            || self.response_text.text().is_some_and(|text| text.trim_end().ends_with("</state_snapshot>"))
    }

    /// Whether it is a call of the lead's conversation, and none that the client made for itself.
    pub(super) fn is_of_conversation(&self) -> bool {
        self.kind() == "api_response" && self.is_numbered() && !self.is_compaction()
    }

    fn is_numbered(&self) -> bool {
        self.prompt_id.text().is_some_and(|id| id.contains("########"))
    }

    /// A person who allows a tool for good is logged like a rule, so only these decisions are certain.
    fn was_asked(&self) -> Option<bool> {
        ["accept", "modify", "reject"].iter().any(|decision| self.decision.is(decision)).then_some(true)
    }

    /// The place at which it began.
    fn began(&self, place: Place) -> Result<Option<Place>, Reason> {
        let duration = self.duration_ms.count("duration_ms")?.map(TimeDelta::milliseconds);
        Ok(duration.and_then(|duration| place.ts.checked_sub_signed(duration)).map(|ts| Place { ts, ..place }))
    }
}

impl Worker {
    /// Gives the size of a script's output to the call that has taken its row, if one has.
    pub(super) fn close_script(&mut self, id: &str, bytes: usize, place: Place, sink: &mut Sink) -> bool {
        let Some(key) = self.scripts.remove(&key(&[id])) else { return false };
        let result = ToolResult { outcome: Outcome::Unknown.name(), ..sink.tool_result(key, bytes, place) };
        sink.facts.tool_results.push(result);
        self.thread.conversation.hear_result(place.ts);
        true
    }

    /// Adds a call together with its result. The first call in a script takes the script's row.
    fn use_tool(
        &mut self,
        event: &Event,
        line_id: &str,
        scope_of: impl Fn(&str) -> u64,
        place: Place,
        sink: &mut Sink,
    ) -> Result<(), Reason> {
        let is_nested = event.parent_call_id.exists();
        let script = event.parent_call_id.text().filter(|id| !self.scripts.contains_key(&key(&[id])));
        let id = script.clone().or_else(|| event.call_id.text()).unwrap_or(line_id.into());
        // The model sees only what the script prints.
        let bytes = event.content_length.count("content_length")?.filter(|_| !is_nested).unwrap_or(0) as usize;
        if self.close_script(&id, bytes, place, sink) {
            return Ok(());
        }
        let (asked, began) = (Asked::of(event.function_name, event.function_args), event.began(place)?);
        let revision = if is_nested { NESTED_REVISION } else { 0 };
        let tool_use = asked.open(&id, (scope_of(&id), self.last_call), &mut self.thread, began.unwrap_or(place), sink);
        tool_use.revision = revision;
        if script.is_some() {
            self.scripts.insert(tool_use.id_hash, tool_use.key);
        }
        let (status, error) = (event.status.text().unwrap_or_default(), event.error.text().unwrap_or_default());
        let Some(mut reply) = Reply::read(&status, asked.kind, (error, bytes)) else { return Ok(()) };
        if event.decision.is("reject") {
            reply.outcome = Outcome::Refused;
        } else if reply.outcome == Outcome::Ok && asked.kind == ToolKind::Shell && asked.runs_in_background() {
            reply.outcome = Outcome::Running;
        }
        if let Some(result) = tools::close(&id, reply, event.error_type, &mut self.thread, place, sink) {
            (result.revision, result.was_asked) = (revision, result.was_asked.or(event.was_asked()));
        }
        Ok(())
    }
}

impl Child {
    fn event(&mut self, event: &Event, id: &str, child: &str, place: Place, sink: &mut Sink) -> Result<(), Reason> {
        let own_key = key(&[SOURCE.name, id]);
        let conversation = &mut self.worker.thread.conversation;
        let has_failed = match &*event.kind() {
            "api_response" if event.is_compaction() => {
                conversation.respond_aside(response(event, own_key, place, sink)?, sink);
                false
            }
            "api_response" => {
                let key = self.keys.next(child, event.tokens()?).unwrap_or(own_key);
                let output_bytes = event.response_text.size() as i64;
                conversation.respond(Response { output_bytes, ..response(event, key, place, sink)? }, sink);
                self.worker.last_call = Some(key);
                false
            }
            "api_error" => {
                conversation.note(EventKind::ApiError, id, place, sink);
                true
            }
            "tool_call" => {
                return self.worker.use_tool(event, id, |id| child::shared_scope(id).unwrap_or(own_key), place, sink);
            }
            _ => return Ok(()),
        };
        // Nothing else tells that the child of a child has failed.
        if std::mem::replace(&mut self.has_failed, has_failed) != has_failed {
            sink.end_child(place.thread_key, if has_failed { Outcome::Failed } else { Outcome::Ok }, true, place.ts);
        }
        Ok(())
    }
}

fn response(event: &Event, key: u64, place: Place, sink: &mut Sink) -> Result<Response, Reason> {
    let tokens = event.tokens()?;
    sink.without_usage += i64::from(tokens.sum() == 0);
    if place.is_relayed {
        sink.facts.copied_responses.push(key);
    }
    let response = sink.response(key, event.model.text().as_deref(), place).with(tokens);
    Ok(Response { started_at: event.began(place)?.map(|began| began.ts), ..response })
}

impl Session {
    pub(super) fn event(
        &mut self,
        event: &Event,
        id: &str,
        session_id: &str,
        place: Place,
        sink: &mut Sink,
    ) -> Result<(), Reason> {
        let prompt_id = event.prompt_id.text().unwrap_or_default();
        if let Some(child) = child_of(&prompt_id) {
            let thread = self.child(event, session_id, child);
            sink.visit(&thread, event.began(place)?.unwrap_or(place).ts, place.line as u64);
            let in_child = sink.visit(&thread, place.ts, place.line as u64);
            let place = if place.is_relayed { as_copy(in_child, sink) } else { in_child };
            return self.state.children.entry(key(&[child])).or_default().event(event, id, child, place, sink);
        }
        let (state, own_key) = (&mut self.state, key(&[SOURCE.name, id]));
        let lead = &mut state.lead;
        match &*event.kind() {
            "api_response" => {
                let (key, is_news) = lead.pair(own_key, event.tokens()?, true);
                let response = response(event, key, place, sink)?;
                let is_numbered = event.is_numbered();
                state.numbers_prompts |= is_numbered;
                let conversation = &mut lead.worker.thread.conversation;
                if !is_news {
                    // Its message came first, and was counted.
                } else if event.is_compaction() {
                    state.compaction_s = response.started_at.map(|began| (place.ts - began).as_seconds_f64());
                    conversation.respond_aside(response, sink);
                } else if state.numbers_prompts && !is_numbered {
                    conversation.respond_aside(response, sink);
                } else {
                    state.compaction_s = None;
                    conversation.respond(response, sink);
                }
            }
            "api_error" => lead.worker.thread.conversation.note(EventKind::ApiError, id, place, sink),
            "tool_call" if event.parent_call_id.exists() => {
                let scope = lead.last_answer;
                lead.worker.use_tool(event, id, |_| scope, place, sink)?;
            }
            "tool_call" if let Some(call_id) = event.call_id.text() => {
                lead.ended.insert(key(&[&call_id]), Ended { at: place.ts, was_asked: event.was_asked() });
            }
            _ => {}
        }
        Ok(())
    }

    /// A new child belongs to the call that its meta file names, else to the first open one for its agent.
    fn child(&mut self, event: &Event, session_id: &str, id: &str) -> Thread {
        let mut thread = Thread::child(SOURCE.name, session_id, id);
        let name = event.subagent_name.text();
        thread.agent = name.as_deref().map(agent_name);
        if self.state.children.contains_key(&key(&[id])) {
            return thread;
        }
        self.state.children.entry(key(&[id])).or_default();
        let chats = self
            .path
            .ancestors()
            .find(|folder| folder.ends_with("chats"))
            .filter(|_| !id.contains('/') && !session_id.contains('/'));
        let meta =
            chats.map(|chats| chats.with_file_name("subagents").join(session_id).join(format!("agent-{id}.meta.json")));
        let meta = meta.and_then(|path| Document::read(&path).ok());
        let meta: ChildMeta = meta.as_ref().map(Document::first).unwrap_or_default();
        thread.launch_key = meta.tool_use_id.text().map(|id| key(&[&id]));
        thread.agent = thread.agent.or_else(|| meta.agent_type.string());
        let agent_hash = name.map(|name| key(&[&name]));
        let launch = self.state.lead.launches.iter_mut().find(|launch| match thread.launch_key {
            Some(named) => launch.id_hash == named,
            None => !launch.has_child && Some(launch.agent_hash) == agent_hash,
        });
        if let Some(launch) = launch {
            (launch.has_child, thread.launch_key) = (true, Some(launch.id_hash));
        }
        thread
    }
}
