//! Parses the events of a GitHub Copilot CLI session. A call logs only its output; input comes as totals.

mod tools;
mod totals;
mod wire;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};

use self::tools::Pending;
use self::totals::{Counters, Totals};
use self::wire::{Data, Line, Metrics};
use crate::ingest::discover::{file_name, log_stem};
use crate::ingest::json::{self, Entries, Reason};
use crate::ingest::transcripts::facts::{ChildKind, EventKind, NameKind, Outcome, Response, Thread, key};
use crate::ingest::transcripts::{Parser, Place, Sink, ThreadState, Tokens};
use crate::ingest::{Advice, Reader, Source, agent_name};
use crate::settings::Places;

pub(super) static SOURCE: Source = Source {
    name: "copilot",
    title: "Copilot CLI",
    noun: "session",
    parser_version: 2,
    logs_work: true,
    usual_places: |places| vec![sessions_folder(places)],
    find: |places, search| search.folder(&sessions_folder(places), 2, is_session),
    find_in_project: None,
    variables: &["COPILOT_HOME"],
    is_named_like: is_session,
    is_sidecar: |_| false,
    lacks: &["the input of each call", "any input of a session that has not shut down", "money spent"],
    advice: Advice::NONE,
    resembles: Some("claude"),
    recognises: |line| {
        let is_dotted = line.get("type").text().is_some_and(|kind| kind.contains('.'));
        is_dotted && line.has("data") && line.has("id") && line.has("timestamp")
    },
    reader: Reader::Transcript(|path, state| Box::new(Session::new(path, state))),
};

/// How the types of event start that we know to hold nothing more for us.
const KNOWN_FAMILIES: &[&str] =
    &["session.", "assistant.", "system.", "tool.", "subagent.", "permission.", "hook.", "skill.", "user_input."];

fn sessions_folder(places: &Places) -> PathBuf {
    places.moved_by("COPILOT_HOME", ".copilot").join("session-state")
}

fn is_session(path: &Path) -> bool {
    log_stem(path)
        .is_some_and(|stem| stem == "events" || path.parent().is_some_and(|folder| folder.ends_with("session-state")))
}

/// It holds ids, names and counts, and no other text.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Session {
    id: String,
    cwd: Option<String>,
    branch: Option<String>,
    version: Option<String>,
    model: Option<String>,
    /// By the thread's key.
    threads: BTreeMap<u64, ThreadState>,
    /// By the thread's key, its latest call and the output of that call so far.
    last_calls: BTreeMap<u64, (u64, i64)>,
    pending: Pending,
    totals: Totals,
}

impl Session {
    fn new(path: &Path, state: Option<&str>) -> Self {
        let stem = log_stem(path).filter(|stem| *stem != "events").or(path.parent().map(file_name));
        let named = || Self { id: stem.unwrap_or_default().to_owned(), ..Self::default() };
        state.and_then(|state| serde_json::from_str(state).ok()).unwrap_or_else(named)
    }

    /// Follows what holds for all later events.
    fn note(&mut self, kind: &str, data: &Data) {
        if let "session.start" | "session.resume" | "session.context_changed" = kind {
            self.id = data.session_id.string().unwrap_or_else(|| self.id.clone());
            self.version = data.copilot_version.string().or(self.version.take());
            if let Some(cwd) = data.context.cwd.or(data.cwd).string() {
                (self.cwd, self.branch) = (Some(cwd), data.context.branch.or(data.branch).string());
            }
        }
        if kind.starts_with("session.") {
            self.model = data.new_model.or(data.chosen_model).or(data.selected_model).string().or(self.model.take());
        }
    }

    fn answer(&mut self, data: &Data, id: &str, place: Place, sink: &mut Sink) -> Result<(), Reason> {
        let (call_id, output) =
            (data.api_call_id.or(data.message_id).text(), data.output_tokens.count("outputTokens")?);
        let call_id = call_id.as_deref().unwrap_or(id);
        let last = self.last_calls.get(&place.thread_key).copied();
        // A local provider's ids are short, and recur.
        let own_key = match call_id.len() {
            ..20 if data.chunk_index.parse::<u64>().unwrap_or(0) == 0 => key(&[SOURCE.name, id]),
            ..20 => last.map_or(key(&[SOURCE.name, id]), |(last_key, _)| last_key),
            _ => key(&[SOURCE.name, call_id]),
        };
        let so_far = last.filter(|(last_key, _)| *last_key == own_key).map(|(_, output)| output);
        let is_chunk = data.chunk_count.parse::<u64>().is_some_and(|count| count > 1);
        let response_key = (output.unwrap_or(0) > 0 || so_far.is_some() || is_chunk).then_some(own_key);
        let thread = self.threads.entry(place.thread_key).or_default();
        if response_key.is_some() {
            let model = data.model.string().or_else(|| self.model.clone());
            let output_tokens = output.max(so_far).unwrap_or(0);
            self.totals.see(
                model.as_deref().unwrap_or_default(),
                so_far.is_none(),
                output_tokens - so_far.unwrap_or(0),
            );
            self.last_calls.insert(place.thread_key, (own_key, output_tokens));
            let inputs: usize = data.tool_requests.iter().map(|request| request.arguments.size()).sum();
            let output_bytes = (data.content.size() + data.reasoning_text.size() + inputs) as i64;
            let response = sink.response(own_key, model.as_deref(), place);
            let response = Response {
                output_tokens: Some(output_tokens),
                output_bytes,
                is_output_only: true,
                lacks_input: true,
                ..response
            };
            thread.conversation.respond(response, sink);
        } else {
            sink.without_usage += 1;
        }
        for request in data.tool_requests.iter() {
            self.pending.request(request, (own_key, response_key), thread, place, sink);
        }
        Ok(())
    }

    /// A compaction's call is logged in full, and the shutdown's counters leave it out.
    fn compact(&mut self, data: &Data, id: &str, place: Place, sink: &mut Sink) -> Result<(), Reason> {
        let used = &data.compaction_tokens_used;
        let (tokens, duration_ms) = (used.tokens()?, used.duration.count("duration")?);
        let conversation = &mut self.threads.entry(place.thread_key).or_default().conversation;
        if tokens.sum() > 0 {
            let model = used.model.string().or_else(|| self.model.clone());
            let response = sink.response(key(&[SOURCE.name, id]), model.as_deref(), place).with(tokens);
            let started_at = duration_ms.map(|ms| place.ts - TimeDelta::milliseconds(ms));
            conversation.respond_aside(Response { started_at, ..response }, sink);
        }
        if data.success.is_true() {
            conversation.compact(id, duration_ms.map(|ms| ms as f64 / 1e3), place, sink);
        }
        Ok(())
    }

    fn shut_down(&mut self, data: &Data, id: &str, place: Place, sink: &mut Sink) -> Result<(), Reason> {
        let mut counters = BTreeMap::new();
        for (model, metrics) in Entries::of(data.model_metrics).unwrap_or_default().0 {
            let metrics: Metrics = metrics.parse().unwrap_or_default();
            let (requests, tokens) = (Tokens::count(metrics.requests.count)?, metrics.usage.tokens()?);
            counters.insert(model.into_owned(), Counters { requests, tokens });
        }
        let started_at = self.totals.since.replace(place.ts);
        for (model, tokens) in self.totals.shut_down(counters) {
            let total = sink.response(key(&[SOURCE.name, id, &model]), Some(&model), place).with(tokens);
            sink.facts.respond(Response { is_total: true, stands_alone: true, started_at, ..total });
        }
        Ok(())
    }
}

impl Parser for Session {
    fn line(&mut self, bytes: &[u8], number: u64, sink: &mut Sink) -> Result<(), Reason> {
        let line: Line = json::parse(bytes)?;
        let (kind, data) = (line.kind.text().unwrap_or_default(), &*line.data);
        self.note(&kind, data);
        if !sink.enter(self.cwd.as_deref()) {
            return Ok(());
        }
        if !["user.message", "abort"].contains(&&*kind) && !KNOWN_FAMILIES.iter().any(|family| kind.starts_with(family))
        {
            sink.passed_over += 1;
            return Ok(());
        }
        sink.on_branch(self.branch.as_deref());
        sink.written_by(self.version.as_deref());
        // A child is known by the id of the call that started it.
        let about_child = kind.starts_with("subagent.").then(|| data.tool_call_id.text()).flatten();
        let thread = match line.agent_id.or(data.parent_tool_call_id).text().or(about_child) {
            Some(child) => Thread { launch_key: Some(key(&[&child])), ..Thread::child(SOURCE.name, &self.id, &child) },
            None => Thread::lead(SOURCE.name, &self.id),
        };
        let place = sink.visit(&thread, line.timestamp.time("timestamp")?, number);
        self.totals.since.get_or_insert(place.ts);
        let id = line.id.string().unwrap_or_else(|| format!("{} {number}", self.id));
        let state = self.threads.entry(place.thread_key).or_default();
        match &*kind {
            "session.start" if let Some(name) = data.context.repository.text() => {
                let host = data.context.repository_host.text().unwrap_or("github.com".into());
                sink.thread_at(place).repository = Some(format!("{host}/{name}"));
            }
            "user.message" => {
                let bytes = data.transformed_content.size().max(data.content.size());
                let is_persons =
                    !data.is_autopilot_continuation.is_true() && (!data.source.exists() || data.source.is("user"));
                if is_persons && !place.in_child {
                    state.conversation.prompt(&id, bytes, place, sink);
                } else {
                    state.conversation.hear(bytes, place.ts);
                }
            }
            "system.notification" | "skill.invoked" => state.conversation.hear(data.content.size(), place.ts),
            "assistant.turn_start" => state.conversation.hear(0, place.ts),
            "assistant.message" => self.answer(data, &id, place, sink)?,
            "tool.execution_start" => self.pending.start(data, key(&[&id]), state, place, sink),
            "tool.execution_complete" => self.pending.complete(data, state, place, sink),
            "permission.requested" => self.pending.ask_permission(data),
            "permission.completed" => self.pending.decide(data, place.ts),
            "subagent.started" => {
                let thread = sink.thread_at(place);
                (thread.agent, thread.kind) =
                    (data.agent_name.text().map(|name| agent_name(&name)), Some(ChildKind::Spawned.name()));
                thread.launch_key = data.tool_call_id.text().map(|id| key(&[&id])).or(thread.launch_key);
            }
            "subagent.completed" => sink.end_child(place.thread_key, Outcome::Ok, false, place.ts),
            "subagent.failed" => sink.end_child(place.thread_key, Outcome::Failed, false, place.ts),
            "session.compaction_complete" => self.compact(data, &id, place, sink)?,
            "session.shutdown" => self.shut_down(data, &id, place, sink)?,
            "session.info" if data.info_type.is("rewind") => self.totals.reset(place.ts),
            "session.title_changed" if let Some(title) = data.title.text() => {
                sink.name(&self.id, NameKind::Title, &title, place)
            }
            "session.error" => state.conversation.note(EventKind::ApiError, &id, place, sink),
            "abort" => state.conversation.note(EventKind::Interruption, &id, place, sink),
            "hook.end" if data.success.json() == Some("false") => {
                state.conversation.note(EventKind::HookError, &id, place, sink)
            }
            _ => {}
        }
        Ok(())
    }

    fn state(&self) -> Option<String> {
        serde_json::to_string(self).ok()
    }
}
