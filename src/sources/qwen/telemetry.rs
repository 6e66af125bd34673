//! Reads the telemetry events in a session: every model call, and the tool calls of children.

use chrono::TimeDelta;

use super::wire::{ChildMeta, Event};
use super::{SOURCE, Session, TOOLS, blocked_if_denied, tokens};
use crate::ingest::agent_name;
use crate::ingest::json::Reason;
use crate::ingest::reader::Document;
use crate::ingest::transcripts::facts::{EventKind, Outcome, Response, Thread, key};
use crate::ingest::transcripts::{Place, Sink, ToolCall};
use crate::sources::gemini::parts;

/// A prompt's id is `SESSION########NUMBER` for the lead, and `SESSION#CHILD#ROUND` for a child.
fn child_of(prompt_id: &str) -> Option<&str> {
    let (_, rest) = prompt_id.split_once('#')?;
    Some(rest.rsplit_once('#')?.0).filter(|child| !child.is_empty() && !child.starts_with('#'))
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
        let began_at = event
            .duration_ms
            .count("duration_ms")?
            .and_then(|ms| place.ts.checked_sub_signed(TimeDelta::milliseconds(ms)));
        let child = child_of(&prompt_id);
        let place = match child {
            Some(child) => {
                let thread = self.child(event, session_id, child);
                sink.visit(&thread, began_at.unwrap_or(place.ts), place.line as u64);
                sink.visit(&thread, place.ts, place.line as u64)
            }
            None => place,
        };
        let (state, own_key) = (&mut self.state, key(&[SOURCE.name, id]));
        let child = child.map(|child| key(&[child]));
        match (event.name.text().unwrap_or_default().trim_start_matches("qwen-code."), child) {
            ("api_response", _) => {
                let (input, cached) = (event.input_token_count, event.cached_content_token_count);
                let tokens = tokens(input, event.output_token_count, cached, event.total_token_count)?;
                sink.without_usage += i64::from(tokens.sum() == 0);
                let (own_key, is_news) =
                    if child.is_some() { (own_key, true) } else { state.pair(own_key, tokens, true) };
                let response = sink.response(own_key, event.model.text().as_deref(), place).with(tokens);
                let response = Response { started_at: began_at, ..response };
                let is_numbered = prompt_id.contains("########");
                state.numbers_prompts |= is_numbered;
                if let Some(child) = child {
                    let (thread, last_call) = state.children.entry(child).or_default();
                    *last_call = Some(own_key);
                    thread
                        .conversation
                        .respond(Response { output_bytes: event.response_text.size() as i64, ..response }, sink);
                } else if !is_news {
                    // Its message came first, and was counted.
                } else if state.numbers_prompts && !is_numbered {
                    state.lead.conversation.respond_aside(response, sink);
                } else {
                    state.lead.conversation.respond(response, sink);
                }
            }
            ("api_error", _) => state.lead.conversation.note(EventKind::ApiError, id, place, sink),
            ("tool_call", Some(child)) => {
                let (thread, last_call) = state.children.entry(child).or_default();
                let (id, tool) =
                    (event.call_id.text().unwrap_or(id.into()), event.function_name.text().unwrap_or_default());
                let (kind, input) = (TOOLS.kind_of(&tool), event.function_args);
                let call = ToolCall { id: &id, tool: &tool, kind, input, scope: own_key, response_key: *last_call };
                thread.call(&call, Place { ts: began_at.unwrap_or(place.ts), ..place }, sink);
                let (error, bytes) =
                    (event.error.text().unwrap_or_default(), event.content_length.count("content_length")?);
                let status = event.status.text().unwrap_or_default();
                if let Some(mut returned) = parts::returned(&status, &error, bytes.unwrap_or(0) as usize) {
                    if event.decision.is("reject") {
                        returned.outcome = Outcome::Refused;
                    }
                    thread.finish(&id, &blocked_if_denied(returned, event.error_type), &TOOLS, place, sink);
                }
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
        let launch = self.state.launches.iter_mut().find(|launch| match thread.launch_key {
            Some(named) => launch.id_hash == named,
            None => !launch.has_child && Some(launch.agent_hash) == agent_hash,
        });
        if let Some(launch) = launch {
            (launch.has_child, thread.launch_key) = (true, Some(launch.id_hash));
        }
        thread
    }
}
