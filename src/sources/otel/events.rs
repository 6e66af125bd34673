//! Reads Claude Code's log events.

use std::collections::HashMap;

use chrono::{DateTime, TimeDelta, Utc};

use super::wire::Sent;
use super::{SOURCE, TOOLS, enter, thread};
use crate::ingest::agent_name;
use crate::ingest::json::{Entries, Raw, Reason};
use crate::ingest::reader::Document;
use crate::ingest::transcripts::facts::{EventKind, Outcome, Response, Thread, ToolKind, is_unique, key};
use crate::ingest::transcripts::{Place, Returned, Sink, ThreadState, Tokens, ToolCall};

/// How the `query_source` of a conversation's own calls starts. The others are for titles, compactions and the like.
const OWN_QUERIES: &[&str] = &["repl_main_thread", "main", "sdk", "agent", "subagent"];

#[derive(Default)]
struct Session {
    /// Each thread's conversation and latest call, by its key.
    threads: HashMap<u64, (ThreadState, Option<u64>)>,
    /// The children whose dispatch has not returned, oldest first. Events name only their agent.
    running: Vec<Thread>,
}

pub(super) fn read(document: &Document, sent: &[Sent], sink: &mut Sink) {
    let mut events = Vec::new();
    for event in sent {
        let name = event
            .get(&["event.name"])
            .or(event.item.event_name)
            .or(event.item.body.string_value)
            .text()
            .unwrap_or_default();
        let name = name.trim_start_matches("claude_code.").to_owned();
        // Other programs put their own name before an event's.
        let Some(session_id) =
            event.inherit(&["session.id"]).filter(|_| !name.is_empty() && !name.contains(['.', ' ']))
        else {
            continue;
        };
        let times = [event.get(&["event.timestamp"]), event.item.time_unix_nano, event.item.observed_time_unix_nano];
        match times.iter().find_map(|time| time.time("").ok()) {
            Some(ts) => events.push((session_id, ts, name, event)),
            None => document.reject(event.line, "a log record has no time".into()),
        }
    }
    events.sort_by(|one, other| (&one.0, one.1).cmp(&(&other.0, other.1)));
    for of_session in events.chunk_by(|one, other| one.0 == other.0) {
        let mut session = Session::default();
        for (session_id, ts, name, event) in of_session {
            if enter(event, sink) {
                document.check(event.line, session.take(session_id, name, event, *ts, sink));
            }
        }
    }
}

impl Session {
    fn thread_of(&mut self, session_id: &str, agent: Option<String>, ts: DateTime<Utc>) -> Thread {
        let Some(agent) = agent else { return thread(session_id, None) };
        if let Some(child) = self.running.iter().find(|child| child.agent.as_ref() == Some(&agent)) {
            return child.clone();
        }
        let child = thread(session_id, Some(&format!("{agent} {}", ts.timestamp_millis())));
        self.running.push_mut(Thread { agent: Some(agent), ..child }).clone()
    }

    fn take(
        &mut self,
        session_id: &str,
        name: &str,
        event: &Sent,
        ts: DateTime<Utc>,
        sink: &mut Sink,
    ) -> Result<(), Reason> {
        let is_rejection = name == "tool_decision" && event.get(&["decision"]).is("reject");
        if !is_rejection && !["user_prompt", "api_request", "api_error", "tool_result", "compaction"].contains(&name) {
            return Ok(());
        }
        let own = self.thread_of(session_id, event.get(&["agent.name"]).text().map(|name| agent_name(&name)), ts);
        let place = sink.visit(&own, ts, event.line);
        let number = event.get(&["event.sequence"]).text().unwrap_or_default();
        let id = format!("{} {session_id} {} {number}", SOURCE.name, ts.timestamp_micros());
        let duration_ms = event.get(&["duration_ms"]).count("duration_ms")?;
        let began_at = duration_ms.map(|ms| ts - TimeDelta::milliseconds(ms));
        let (state, last_call) = self.threads.entry(own.key).or_default();
        match name {
            "user_prompt" => {
                let bytes = event.get(&["prompt_length"]).count("prompt_length")?;
                state.conversation.prompt(&id, bytes.unwrap_or(0) as usize, place, sink).bytes = bytes;
            }
            "api_request" => {
                let [input, output, read, written] =
                    ["input_tokens", "output_tokens", "cache_read_tokens", "cache_creation_tokens"]
                        .map(|key| event.get(&[key]));
                let tokens = Tokens::read(input, output, read, written)?;
                if tokens.sum() == 0 {
                    sink.without_usage += 1;
                    return Ok(());
                }
                let request_id = event.get(&["request_id"]).text();
                let by_time = format!("{id} {} {}", tokens.input, tokens.output);
                let own_key = key(&[SOURCE.name, request_id.as_deref().filter(|id| is_unique(id)).unwrap_or(&by_time)]);
                let response = Response {
                    started_at: began_at,
                    request_key: request_id.map(|id| key(&[&id])),
                    speed: if event.get(&["speed"]).is("fast") { "fast" } else { "standard" },
                    skill: event.get(&["skill.name"]).string(),
                    ..sink.response(own_key, event.get(&["model"]).text().as_deref(), place).with(tokens)
                };
                if event
                    .get(&["query_source"])
                    .text()
                    .is_none_or(|query| OWN_QUERIES.iter().any(|own| query.starts_with(own)))
                {
                    *last_call = Some(own_key);
                    state.conversation.respond(response, sink);
                } else {
                    state.conversation.respond_aside(response, sink);
                }
            }
            "api_error" => state.conversation.note(EventKind::ApiError, &id, place, sink),
            "compaction" => state.conversation.compact(&id, duration_ms.map(|ms| ms as f64 / 1e3), place, sink),
            _ => self.use_tool(event, &id, began_at, place, sink)?,
        }
        Ok(())
    }

    /// A call is logged when it ends or is rejected.
    fn use_tool(
        &mut self,
        event: &Sent,
        event_id: &str,
        began_at: Option<DateTime<Utc>>,
        place: Place,
        sink: &mut Sink,
    ) -> Result<(), Reason> {
        let details = event.get(&["tool_parameters"]).text().unwrap_or_default();
        let details = Entries::of(Raw::of(&details)).unwrap_or_default();
        let tool = match (details.get("mcp_server_name").text(), details.get("mcp_tool_name").text()) {
            (Some(server), Some(tool)) => format!("mcp__{server}__{tool}").into(),
            _ => event.get(&["tool_name"]).text().unwrap_or_default(),
        };
        let input = event.get(&["tool_input", "tool_parameters"]).text();
        let (kind, input) = (TOOLS.kind_of(&tool), input.as_deref().map(Raw::of).unwrap_or_default());
        let id = event.get(&["tool_use_id"]).string().unwrap_or_else(|| format!("{event_id} {tool}"));
        let (state, response_key) = self.threads.entry(place.thread_key).or_default();
        let call = ToolCall { id: &id, tool: &tool, kind, input, scope: place.thread_key, response_key: *response_key };
        state.call(&call, Place { ts: began_at.unwrap_or(place.ts), ..place }, sink);

        let mut child = None;
        if let Some(added) = sink.facts.tool_uses.last_mut() {
            // Calls whose arguments were not recorded must not look like repeats of each other.
            added.input_hash = if input.exists() { added.input_hash } else { added.key };
            if let Some(command) = details.get("full_command").text() {
                added.run(Some(&command));
            }
            let is_named = added.launched_agent.as_deref() != Some(&tool);
            let is_its =
                |child: &Thread| child.key != place.thread_key && (!is_named || child.agent == added.launched_agent);
            child = self
                .running
                .iter()
                .position(is_its)
                .filter(|_| kind == ToolKind::Dispatch)
                .map(|at| self.running.remove(at));
            if let Some(child) = &child {
                added.launched_agent.clone_from(&child.agent);
            }
        }
        let decider = event.get(&["source", "decision_source"]).text().unwrap_or_default();
        let outcome = match event.get(&["decision", "decision_type"]).is("reject") {
            true if decider.starts_with("user") => Outcome::Refused,
            true => Outcome::Blocked,
            false if event.get(&["success"]).is_true() => Outcome::Ok,
            false => Outcome::Failed,
        };
        let error = event.get(&["error", "error_type"]).text().unwrap_or_default();
        let bytes = event.get(&["tool_result_size_bytes"]).count("tool_result_size_bytes")?.unwrap_or(0) as usize;
        if let Some(result) =
            state.finish(&id, &Returned { outcome, text: &error, bytes, exit_code: None }, &TOOLS, place, sink)
        {
            result.child_key = child.map(|child| child.key);
        }
        Ok(())
    }
}
