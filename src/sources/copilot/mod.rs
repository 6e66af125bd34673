//! Parses the events of a GitHub Copilot CLI session, and the table of usage that all sessions share.

mod calls;
mod controls;
mod database;
mod start;
mod tools;
mod totals;
mod wire;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use self::calls::LastCall;
use self::tools::Pending;
use self::totals::Totals;
use self::wire::Line;
use crate::ingest::discover::{file_name, log_stem};
use crate::ingest::json::{self, Raw, Reason};
use crate::ingest::transcripts::facts::{ChildKind, Disturbance, EventKind, NameKind, Outcome, Thread, key};
use crate::ingest::transcripts::start::PartKind;
use crate::ingest::transcripts::{Parser, Sink, ThreadState};
use crate::ingest::{Advice, Reader, Source, agent_name};
use crate::settings::Places;

pub(super) static SOURCE: Source = Source {
    name: "copilot",
    title: "Copilot CLI",
    noun: "session",
    parser_version: 5,
    logs_work: true,
    usual_places: |places| vec![own_folder(places).join(DATABASE), own_folder(places).join("session-state")],
    find: |places, search| {
        search.folder(&own_folder(places).join("session-state"), 2, is_session);
        search.file(own_folder(places).join(DATABASE));
    },
    find_in_project: None,
    variables: &["COPILOT_HOME"],
    is_named_like: |path| is_session(path) || is_database(path),
    is_sidecar: |_| false,
    lacks: &[
        "the input of each call, in old versions",
        "the size of its tools and the names of its instruction files in a start",
        "money spent",
    ],
    advice: Advice { instruction_file: Some("AGENTS.md"), ..Advice::NONE },
    controls: controls::CONTROLS,
    resembles: Some("claude"),
    recognises: |line| {
        let is_dotted = line.get("type").text().is_some_and(|kind| kind.contains('.'));
        is_dotted && line.has("data") && line.has("id") && line.has("timestamp")
    },
    reader: Reader::ByName(|path| {
        if is_database(path) {
            Reader::Database(database::FORMAT)
        } else {
            Reader::Transcript(|path, state| Box::new(Session::new(path, state)))
        }
    }),
};

/// How the types of event start that we know to hold nothing more for us.
const KNOWN_FAMILIES: &[&str] = &[
    "session.",
    "assistant.",
    "system.",
    "model.",
    "tool.",
    "tool_search.",
    "external_tool.",
    "mcp.",
    "subagent.",
    "permission.",
    "hook.",
    "skill.",
    "user_input.",
    "human_response.",
];

const DATABASE: &str = "session-store.db";

fn own_folder(places: &Places) -> PathBuf {
    places.moved_by("COPILOT_HOME", ".copilot")
}

fn is_database(path: &Path) -> bool {
    file_name(path) == DATABASE
}

fn thread(session_id: &str, child_id: Option<&str>) -> Thread {
    child_id
        .map_or_else(|| Thread::lead(SOURCE.name, session_id), |child| Thread::child(SOURCE.name, session_id, child))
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
    /// By the thread's key.
    last_calls: BTreeMap<u64, LastCall>,
    /// Each child's id, by the hash of the id of the call that started it.
    children: BTreeMap<u64, String>,
    /// How many calls since the last shutdown have no record of usage.
    unrecorded_calls: i64,
    /// True when the call of a compaction that has not ended yet has had a record of usage.
    has_compaction_record: bool,
    /// When each hook that is running began, by the hash of its id.
    hooks: BTreeMap<u64, DateTime<Utc>>,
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
    fn note(&mut self, kind: &str, line: &Line) {
        let data = &line.data;
        if let "session.start" | "session.resume" | "session.context_changed" = kind {
            self.id = data.session_id.string().unwrap_or_else(|| self.id.clone());
            self.version = data.copilot_version.string().or(self.version.take());
            if let Some(cwd) = data.context.cwd.or(data.cwd).string() {
                (self.cwd, self.branch) = (Some(cwd), data.context.branch.or(data.branch).string());
            }
        }
        if kind.starts_with("session.") && !line.agent_id.exists() {
            self.model = data.new_model.or(data.chosen_model).or(data.selected_model).string().or(self.model.take());
        }
    }

    /// A child is known by its own id or, in older builds, by that of the call that started it.
    fn thread_of(&mut self, kind: &str, line: &Line) -> Thread {
        let data = &line.data;
        let about_child = if kind.starts_with("subagent.") { data.tool_call_id } else { Raw::default() };
        let launch_id = about_child.or(data.parent_tool_call_id).or(data.usage.parent_tool_call_id).text();
        let launch_key = launch_id.as_deref().map(|id| key(&[id]));
        if let ("subagent.started", Some(launch_key), Some(child)) = (kind, launch_key, line.agent_id.string()) {
            self.children.insert(launch_key, child);
        }
        let launched = launch_key.and_then(|launch_key| self.children.get(&launch_key)).map(String::as_str);
        let agent_id = line.agent_id.text();
        match agent_id.as_deref().or(launched).or(launch_id.as_deref()) {
            Some(child) => {
                let is_launch_id = !self.children.values().any(|known| known == child);
                let launch_key = launch_key.or(is_launch_id.then(|| key(&[child])));
                Thread { launch_key, ..thread(&self.id, Some(child)) }
            }
            None => thread(&self.id, None),
        }
    }
}

impl Parser for Session {
    fn line(&mut self, bytes: &[u8], number: u64, sink: &mut Sink) -> Result<(), Reason> {
        let line: Line = json::parse(bytes)?;
        let (kind, data) = (line.kind.text().unwrap_or_default(), &*line.data);
        self.note(&kind, &line);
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
        let thread = self.thread_of(&kind, &line);
        let place = sink.visit(&thread, line.timestamp.time("timestamp")?, number);
        self.totals.since.get_or_insert(place.ts);
        let id = line.id.string().unwrap_or_else(|| format!("{} {number}", self.id));
        let state = self.threads.entry(place.thread_key).or_default();
        let hook_key = || key(&[&data.hook_invocation_id.text().unwrap_or_default()]);
        match &*kind {
            "session.start" if let Some(name) = data.context.repository.text() => {
                let host = data.context.repository_host.text().unwrap_or("github.com".into());
                sink.thread_at(place).repository = Some(format!("{host}/{name}"));
            }
            "user.message" => {
                let bytes = data.transformed_content.size().max(data.content.size());
                if let Some(mut start) = state.conversation.start(place, sink) {
                    start.add(PartKind::Prompt, None, bytes);
                }
                let is_persons =
                    !data.is_autopilot_continuation.is_true() && (!data.source.exists() || data.source.is("user"));
                if is_persons && !place.in_child {
                    state.conversation.prompt(&id, bytes, place, sink);
                } else {
                    state.conversation.hear(bytes, place.ts);
                }
            }
            "system.message" => {
                start::read(&data.content.text().unwrap_or_default(), &self.id, &state.conversation, place, sink)
            }
            "session.resume" => state.conversation.disturb(Disturbance::Resume),
            "system.notification" | "skill.invoked" => {
                state.conversation.hear(data.content.size(), place.ts);
                if let Some(shell_id) = data.kind.shell_id.text() {
                    state.end_running(&shell_id, data.kind.exit_code.parse(), place, sink);
                }
            }
            "assistant.turn_start" => state.conversation.hear(0, place.ts),
            "session.usage_record" => self.record(&data.usage, &id, place, sink)?,
            "assistant.message" if self.pending.takes_as_clients(data) => {}
            "assistant.message" => self.answer(data, &id, place, sink)?,
            "tool.execution_start" => self.pending.start(data, key(&[&id]), state, place, sink),
            "tool.execution_complete" => self.pending.complete(data, state, place, sink),
            "permission.requested" => self.pending.ask_permission(data),
            "permission.completed" => self.pending.decide(data, state, place, sink),
            "subagent.started" => {
                let thread = sink.thread_at(place);
                (thread.agent, thread.kind) =
                    (data.agent_name.text().map(|name| agent_name(&name)), Some(ChildKind::Spawned.name()));
                thread.launch_key = data.tool_call_id.text().map(|id| key(&[&id])).or(thread.launch_key);
            }
            "subagent.completed" if data.cancelled.is_true() => {
                sink.end_child(place.thread_key, Outcome::Killed, false, place.ts)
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
            "hook.start" => drop(self.hooks.insert(hook_key(), place.ts)),
            "hook.end" => {
                if let (Some(began_at), Some(event)) = (self.hooks.remove(&hook_key()), data.hook_type.text()) {
                    state.conversation.hook(
                        &id,
                        &event,
                        None,
                        (place.ts - began_at).as_seconds_f64().max(0.0),
                        place,
                        sink,
                    );
                }
                if data.success.json() == Some("false") {
                    state.conversation.note(EventKind::HookError, &id, place, sink);
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn state(&self) -> Option<String> {
        serde_json::to_string(self).ok()
    }
}
