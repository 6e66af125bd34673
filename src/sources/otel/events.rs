//! Reads Claude Code's log events.

use std::collections::HashMap;

use chrono::{DateTime, TimeDelta, Utc};

use super::children::Children;
use super::wire::Sent;
use super::{SOURCE, TOOLS, enter, thread};
use crate::ingest::agent_name;
use crate::ingest::json::{Entries, Raw, Reason};
use crate::ingest::reader::Document;
use crate::ingest::transcripts::facts::{EventKind, Outcome, Response, ToolKind, is_unique, key};
use crate::ingest::transcripts::{Compaction, Place, Returned, Sink, ThreadState, Tokens, ToolCall, mcp_name};

/// How the `query_source` of a conversation's own calls starts. The others are for titles, compactions and the like.
const OWN_QUERIES: &[&str] = &["repl_main_thread", "main", "sdk", "agent", "subagent"];

const READ_EVENTS: &[&str] =
    &["user_prompt", "api_request", "api_error", "tool_decision", "tool_result", "compaction", "subagent_completed"];

/// A rule in the user's settings is logged as the user's own decision, but no person decides as quickly as this.
const QUICKEST_ANSWER: TimeDelta = TimeDelta::milliseconds(200);

#[derive(Default)]
struct Session {
    /// By the thread's key.
    threads: HashMap<u64, Progress>,
    children: Children,
    /// When each response ended, by its request's id. A tool may be logged before that.
    response_ends: HashMap<String, DateTime<Utc>>,
    /// The calls that were allowed and have not returned, by their id.
    allowed: HashMap<String, Allowed>,
}

#[derive(Default)]
struct Progress {
    state: ThreadState,
    last_call: Option<u64>,
    last_result_at: Option<DateTime<Utc>>,
}

#[derive(Clone, Copy)]
struct Allowed {
    asked_at: DateTime<Utc>,
    /// When a person approved it, if one had to.
    approved_at: Option<DateTime<Utc>>,
}

/// The key of the response to the request that an event names.
fn response_key(event: &Sent) -> Option<u64> {
    event.get(&["request_id"]).text().filter(|id| is_unique(id)).map(|id| key(&[SOURCE.name, &id]))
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
        let requests = of_session.iter().filter(|(_, _, name, _)| name == "api_request");
        let ends = requests.filter_map(|(_, ts, _, event)| Some((event.get(&["request_id"]).string()?, *ts)));
        let mut session = Session { response_ends: ends.collect(), ..Session::default() };
        for (session_id, ts, name, event) in of_session {
            if enter(event, sink) {
                document.check(event.line, session.take(session_id, name, event, *ts, sink));
            }
        }
    }
}

impl Session {
    fn take(
        &mut self,
        session_id: &str,
        name: &str,
        event: &Sent,
        ts: DateTime<Utc>,
        sink: &mut Sink,
    ) -> Result<(), Reason> {
        // A built-in command, such as `/exit`, is no prompt to the model.
        if !READ_EVENTS.contains(&name) || name == "user_prompt" && event.get(&["command_source"]).is("builtin") {
            return Ok(());
        }
        let agent = event.get(&["agent.name"]).text().map(|name| agent_name(&name));
        let own = self.children.thread_of(session_id, event.get(&["agent_id"]).string(), agent, ts);
        let place = sink.visit(&own, ts, event.line);
        let stored = sink.thread_at(place);
        (stored.agent, stored.launch_key) = (own.agent, own.launch_key);
        let number = event.get(&["event.sequence"]).text().unwrap_or_default();
        let id = format!("{} {session_id} {} {number}", SOURCE.name, ts.timestamp_micros());
        let duration_ms = event.get(&["duration_ms"]).count("duration_ms")?;
        let began_at = duration_ms.map(|ms| ts - TimeDelta::milliseconds(ms));
        let Progress { state, last_call, .. } = self.threads.entry(own.key).or_default();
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
                let for_an_hour = Tokens::count(event.get(&["cache_creation_1h_tokens"]))?;
                sink.without_usage += i64::from(tokens.sum() == 0);
                let request_id = event.get(&["request_id"]).text();
                let by_time = format!("{id} {} {}", tokens.input, tokens.output);
                let own_key = response_key(event).unwrap_or_else(|| key(&[SOURCE.name, &by_time]));
                let response = Response {
                    started_at: began_at,
                    request_key: request_id.map(|id| key(&[&id])),
                    speed: if event.get(&["speed"]).is("fast") { "fast" } else { "standard" },
                    skill: event.get(&["skill.name"]).string(),
                    ..sink
                        .response(own_key, event.get(&["model"]).text().as_deref(), place)
                        .with(tokens)
                        .with_hour_writes(for_an_hour)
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
            "compaction" if event.get(&["success"]).exists() && !event.get(&["success"]).is_true() => {}
            "compaction" => {
                let compaction =
                    Compaction::triggered_by(event.get(&["trigger"]), duration_ms.map(|ms| ms as f64 / 1e3));
                state.conversation.compact(&id, compaction, place, sink);
            }
            "subagent_completed" if place.in_child => sink.end_child(own.key, Outcome::Ok, false, ts),
            "tool_decision" | "tool_result" => {
                // Older versions log a child's tools as the lead's, and a call keeps the key that it had then.
                let scope = if event.get(&["agent_id"]).exists() { thread(session_id, None).key } else { own.key };
                self.use_tool(&ToolEvent { event, id, scope, is_result: name == "tool_result", began_at }, place, sink)?
            }
            _ => {}
        }
        Ok(())
    }

    /// When a call could first have been decided on, if the event names its response.
    fn asked_at(&self, event: &Sent, place: Place) -> Option<DateTime<Utc>> {
        let answered_at = self.response_ends.get(&*event.get(&["request_id"]).text()?).copied();
        let last_result_at = self.threads.get(&place.thread_key).and_then(|thread| thread.last_result_at);
        answered_at.map(|at| last_result_at.map_or(at, |last| last.max(at)).min(place.ts))
    }

    /// A call is logged when it is decided on, and with its arguments when it ends.
    fn use_tool(&mut self, logged: &ToolEvent, place: Place, sink: &mut Sink) -> Result<(), Reason> {
        let &ToolEvent { event, scope, is_result, began_at, .. } = logged;
        let is_rejected = event.get(&["decision", "decision_type"]).is("reject");
        let (call_id, is_allowance) = (event.get(&["tool_use_id"]).string(), !is_result && !is_rejected);
        if is_allowance && call_id.is_none() {
            return Ok(());
        }
        let details = event.get(&["tool_parameters"]).text().unwrap_or_default();
        let details = Entries::of(Raw::of(&details)).unwrap_or_default();
        let tool = match (details.get("mcp_server_name").text(), details.get("mcp_tool_name").text()) {
            (Some(server), Some(tool)) => mcp_name(&server, &tool).into(),
            _ => event.get(&["tool_name"]).text().unwrap_or_default(),
        };
        let id = call_id.unwrap_or_else(|| format!("{} {tool}", logged.id));
        let asked_at = self.asked_at(event, place).filter(|_| !is_result);
        let is_persons = event.get(&["source", "decision_source"]).text().is_some_and(|by| by.starts_with("user"))
            && asked_at.is_none_or(|at| place.ts - at >= QUICKEST_ANSWER);
        let allowed = self.allowed.remove(&id);
        let times = [allowed.map(|allowed| allowed.asked_at), asked_at.filter(|_| is_persons), began_at];
        let ts = times.into_iter().flatten().min().unwrap_or(place.ts);

        let input = event.get(&["tool_input", "tool_parameters"]).text();
        let (kind, input) = (TOOLS.kind_of(&tool), input.as_deref().map(Raw::of).unwrap_or_default());
        let Progress { state, last_call, last_result_at } = self.threads.entry(place.thread_key).or_default();
        let response_key = response_key(event).or(*last_call);
        let added = state.call(
            &ToolCall { id: &id, tool: &tool, kind, input, scope, response_key },
            Place { ts, ..place },
            sink,
        );
        added.revision = i64::from(is_result);
        // Calls whose arguments were not recorded must not look like repeats of each other.
        added.input_hash = if input.exists() { added.input_hash } else { added.key };
        if let Some(command) = details.get("full_command").text() {
            added.run(Some(&command));
        }
        if is_allowance {
            let approved_at = asked_at.filter(|_| is_persons).map(|_| place.ts);
            self.allowed.insert(id, Allowed { asked_at: ts, approved_at });
            return Ok(());
        }

        let outcome = match is_rejected {
            true if is_persons => Outcome::Refused,
            true => Outcome::Blocked,
            false if event.get(&["success"]).is_true() => Outcome::Ok,
            false => Outcome::Failed,
        };
        let (mut child, mut in_background) = (None, false);
        if kind == ToolKind::Dispatch && !is_rejected {
            let agent = added.launched_agent.clone().filter(|agent| *agent != tool);
            child = self.children.returned_to(place.thread_key, agent.as_deref(), began_at);
            // Only the versions that name a tool's request also log the end of a child.
            in_background = child.is_none() && outcome == Outcome::Ok && event.get(&["request_id"]).exists();
            if let Some(child) = &child {
                added.launched_agent = child.agent.clone().or(added.launched_agent.take());
            } else if in_background {
                self.children.expect(agent, added.id_hash);
            }
        }
        let error = event.get(&["error", "error_type"]).text().unwrap_or_default();
        let bytes = event.get(&["tool_result_size_bytes"]).count("tool_result_size_bytes")?.unwrap_or(0) as usize;
        *last_result_at = Some(place.ts);
        if let Some(result) =
            state.finish(&id, &Returned { outcome, text: &error, bytes, exit_code: None }, &TOOLS, place, sink)
        {
            (result.child_key, result.in_background) = (child.map(|child| child.key), in_background);
            let approved_at = allowed.and_then(|allowed| allowed.approved_at);
            (result.began_at, result.was_asked) =
                (result.began_at.or(approved_at), result.was_asked.or(approved_at.map(|_| true)));
            // It replaces what an earlier parser made of the event.
            result.revision = 1;
        }
        Ok(())
    }
}

/// A `tool_decision` or a `tool_result`.
struct ToolEvent<'a> {
    event: &'a Sent<'a>,
    /// The event's own id.
    id: String,
    scope: u64,
    is_result: bool,
    began_at: Option<DateTime<Utc>>,
}
