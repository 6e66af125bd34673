//! Parses a Qwen Code session. Its telemetry lines have every call, its children's too.

mod child;
mod controls;
mod lead;
mod notices;
mod telemetry;
mod tools;
mod two_files;
mod wire;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};

use self::child::OwnFile;
use self::lead::Lead;
use self::telemetry::Child;
use self::wire::Line;
use crate::ingest::discover::{file_name, log_stem};
use crate::ingest::json::{self, Entries, Reason};
use crate::ingest::transcripts::facts::{Disturbance, NameKind, Thread, key};
use crate::ingest::transcripts::{Compaction, Parser, Place, Sink};
use crate::ingest::{Advice, Reader, Source, agent_name};
use crate::settings::Places;

pub(super) static SOURCE: Source = Source {
    name: "qwen",
    title: "Qwen Code",
    noun: "session",
    parser_version: 5,
    logs_work: true,
    usual_places: |places| vec![projects_folder(places)],
    find: |places, search| search.folder(&projects_folder(places), 4, is_session),
    find_in_project: None,
    variables: &["QWEN_RUNTIME_DIR", "QWEN_HOME"],
    is_named_like: is_session,
    is_sidecar: |path| is_draft(path) || file_name(path).ends_with(two_files::TELEMETRY_ENDING),
    lacks: &[
        "the calls that suggest a prompt, write a title or, in newer versions, extract memories",
        "the time of hooks and approvals",
        "the parts of a start",
        "the skills and MCP tools on offer",
        "money spent",
    ],
    advice: Advice { instruction_file: Some("QWEN.md"), ..Advice::NONE },
    controls: controls::CONTROLS,
    resembles: Some("claude"),
    recognises: |line| {
        let has_parts = || Entries::of(line.get("message")).is_some_and(|message| message.has("parts"));
        line.has("sessionId") && line.has("uuid") && (line.has("systemPayload") || has_parts())
    },
    reader: Reader::ByName(|path| match two_files::telemetry_of(path).exists() {
        true => Reader::Document(two_files::FORMAT),
        false => Reader::Transcript(open),
    }),
};

fn open(path: &Path, state: Option<&str>) -> Box<dyn Parser> {
    let state = state.and_then(|state| serde_json::from_str(state).ok()).unwrap_or_default();
    Box::new(Session { path: path.to_owned(), state })
}

fn projects_folder(places: &Places) -> PathBuf {
    places.path_variable("QWEN_RUNTIME_DIR").unwrap_or_else(|| places.moved_by("QWEN_HOME", ".qwen")).join("projects")
}

fn is_session(path: &Path) -> bool {
    let is_in_chats = path.ancestors().skip(1).take(2).any(|folder| folder.ends_with("chats"));
    log_stem(path).is_some() && !is_draft(path) && (is_in_chats || is_childs(path))
}

/// A child that is still answering keeps its text so far in such a file.
fn is_draft(path: &Path) -> bool {
    file_name(path).ends_with(".jsonl.stream")
}

fn is_childs(path: &Path) -> bool {
    file_name(path).starts_with("agent-") && path.ancestors().nth(2).is_some_and(|folder| folder.ends_with("subagents"))
}

/// Makes what a fork has copied give way to the parent's own file.
fn as_copy(place: Place, sink: &mut Sink) -> Place {
    // The store names the file that has a thread's latest moment, so the copy must end just before the original.
    let thread = sink.thread_at(place);
    thread.last_at = thread.last_at.map(|last_at| last_at - TimeDelta::microseconds(1)).max(thread.started_at);
    Place { is_relayed: true, ..place }
}

struct Session {
    path: PathBuf,
    state: State,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct State {
    lead: Lead,
    /// By the hash of their id.
    children: BTreeMap<u64, Child>,
    /// True once a call has named its prompt by number, as the conversation's own calls then do.
    numbers_prompts: bool,
    /// How long the call took that has just written a summary.
    compaction_s: Option<f64>,
    /// All that is needed if the file is a child's.
    own_file: OwnFile,
}

impl Session {
    fn childs_line(&mut self, line: &Line, number: u64, sink: &mut Sink) -> Result<(), Reason> {
        let (Some(session_id), Some(child)) = (line.session_id.text(), line.agent_id.text()) else { return Ok(()) };
        if !self.state.own_file.admits(line) {
            return Ok(());
        }
        let agent = line.agent_name.text().as_deref().map(agent_name);
        let thread = Thread { agent, ..Thread::child(SOURCE.name, &session_id, &child) };
        let place = sink.visit(&thread, line.timestamp.time("timestamp")?, number);
        self.state.own_file.take(line, &child, place, sink)
    }

    fn take(&mut self, line: &Line, number: u64, sink: &mut Sink) -> Result<(), Reason> {
        if !sink.enter(line.cwd.text().as_deref()) {
            return Ok(());
        }
        let kind = line.kind.text().unwrap_or_default();
        if !["user", "assistant", "tool_result", "system"].contains(&&*kind) {
            sink.passed_over += 1;
            return Ok(());
        }
        sink.written_by(line.version.text().as_deref());
        sink.on_branch(line.git_branch.text().as_deref());
        if line.is_sidechain.is_true() || is_childs(&self.path) {
            return self.childs_line(line, number, sink);
        }
        // A fork copies its parent's lines with their ids, and they stay the parent's.
        let origin = line.forked_from.session_id;
        let session_id =
            origin.or(line.session_id).string().unwrap_or_else(|| log_stem(&self.path).unwrap_or_default().into());
        let place = sink.visit(&Thread::lead(SOURCE.name, &session_id), line.timestamp.time("timestamp")?, number);
        let place = if origin.exists() { as_copy(place, sink) } else { place };
        let id = line.uuid.string().unwrap_or_else(|| format!("{session_id} {number}"));
        let (payload, lead) = (&line.system_payload, &mut self.state.lead);
        match (&*kind, line.subtype.text().as_deref()) {
            ("user", _) => lead.hear(line, &id, &session_id, place, sink),
            ("assistant", _) => lead.answer(line, key(&[SOURCE.name, &id]), place, sink)?,
            ("tool_result", _) => lead.result(line, &session_id, place, sink),
            (_, Some("ui_telemetry")) => self.event(&payload.ui_event, &id, &session_id, place, sink)?,
            (_, Some("chat_compression")) => {
                let compaction = Compaction::triggered_by(payload.info.trigger_reason, self.state.compaction_s.take());
                lead.worker.thread.conversation.compact(&id, compaction, place, sink);
            }
            (_, Some("slash_command")) => lead.worker.thread.conversation.disturb(Disturbance::SlashCommand),
            (_, Some("custom_title")) if let Some(title) = payload.custom_title.text() => {
                sink.name(&session_id, NameKind::Title, &title, place);
            }
            _ => {}
        }
        Ok(())
    }
}

impl Parser for Session {
    fn line(&mut self, bytes: &[u8], number: u64, sink: &mut Sink) -> Result<(), Reason> {
        self.take(&json::parse(bytes)?, number, sink)
    }

    fn state(&self) -> Option<String> {
        serde_json::to_string(&self.state).ok()
    }
}
