//! Parses a Claude Code transcript: a lead's, a child's, or an early one that holds both.

mod advice;
mod assistant;
mod controls;
mod cowork;
mod hooks;
mod limits;
mod notices;
mod start;
mod state;
mod status;
mod tools;
mod user;
mod wire;
mod wiring;

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use chrono::TimeDelta;

pub(crate) use self::limits::file as limits_file;
use self::state::State;
pub(crate) use self::status::StatusInput;
use self::wire::{ChildMeta, Line};
use crate::base::files;
use crate::ingest::discover::{file_name, is_spilled_output, log_stem};
use crate::ingest::json::{self, Reason};
use crate::ingest::transcripts::facts::{ChildKind, Disturbance, Outcome, Thread, key};
use crate::ingest::transcripts::{Parser, Place, Sink};
use crate::ingest::{Reader, Source, agent_name};
use crate::settings::Places;

pub(crate) static SOURCE: Source = Source {
    name: "claude",
    title: "Claude Code",
    noun: "transcript",
    parser_version: 7,
    logs_work: true,
    usual_places: |places| projects_folders(places).chain(cowork::usual_places(places)).collect(),
    find: |places, search| {
        let folders = projects_folders(places).chain(cowork::projects_folders(places));
        folders.for_each(|folder| search.folder(&folder, usize::MAX, is_transcript));
        search.file(limits::file(places));
    },
    find_in_project: None,
    variables: &["CLAUDE_CONFIG_DIR"],
    is_named_like: |path| is_transcript(path) && !matches!(log_stem(path), Some("history" | "audit")),
    is_sidecar: |path| file_name(path).ends_with(".meta.json"),
    lacks: &["money spent", "the client's own small calls, such as those for titles"],
    advice: advice::ADVICE,
    controls: controls::CONTROLS,
    resembles: None,
    recognises: |line| {
        line.has("sessionId") && line.has("type") || line.has("leafUuid") || line.has("agentId") && line.has("type")
    },
    reader: Reader::Transcript(|path, state| match limits::is_their_file(path) {
        true => Box::new(limits::ReadingsParser),
        false => Box::new(Transcript::new(path, state)),
    }),
};

fn projects_folders(places: &Places) -> impl Iterator<Item = PathBuf> {
    places.claude_folders().into_iter().map(|folder| folder.join("projects"))
}

fn is_transcript(path: &Path) -> bool {
    log_stem(path).is_some() && !is_spilled_output(path)
}

/// Types of line that we know to hold nothing for us.
const IRRELEVANT_TYPES: &[&str] = &[
    "file-history-snapshot",
    "permission-mode",
    "mode",
    "last-prompt",
    "agent-name",
    "worktree-state",
    "atis-latch",
    "started",
    "bridge-session",
    "tools-used",
    "declined-call",
    "api-request",
    "api-request-blob",
    "api-request-route",
];

/// The id under which the client logs calls of its own, such as compactions.
const SIDE_CALLS: &str = "model-calls";

struct Transcript {
    state: State,
    /// What the file's place says, for lines that name no session.
    session_id: String,
    child: Option<ChildFile>,
}

/// What the name and the neighbours of a child's own file say.
struct ChildFile {
    id: String,
    kind: Option<ChildKind>,
    meta: ChildMeta,
}

/// Where a line belongs.
struct SessionPlace<'a> {
    session_id: &'a str,
    place: Place,
}

impl SessionPlace<'_> {
    /// What tells a line from every other, and is the same in a fork's copy of it.
    fn id_of(&self, line: &Line) -> String {
        format!("{} {}", line.uuid.text().unwrap_or(self.session_id.into()), self.place.ts)
    }
}

fn child_key(session_id: &str, child_id: &str) -> u64 {
    key(&["claude", session_id, child_id])
}

impl ChildFile {
    fn of(path: &Path, stem: &str) -> Option<Self> {
        let id = stem.strip_prefix("agent-")?.to_owned();
        // The meta file only adds names, so a missing or broken one costs nothing else.
        let meta = files::read_text(&path.with_file_name(format!("{stem}.meta.json"))).ok().flatten();
        let meta: ChildMeta = meta.and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default();
        let in_workflow = path.ancestors().any(|folder| folder.ends_with("subagents/workflows"))
            || meta.agent_type.as_deref() == Some("workflow-subagent");
        let kind = if id.starts_with("acompact") {
            Some(ChildKind::Compaction)
        } else if id.starts_with("aside_question") {
            Some(ChildKind::SideQuestion)
        } else {
            in_workflow.then_some(ChildKind::Spawned)
        };
        Some(Self { id, kind, meta })
    }
}

impl Transcript {
    fn new(path: &Path, state: Option<&str>) -> Self {
        let stem = log_stem(path).unwrap_or_default().to_owned();
        let state = state.and_then(|state| serde_json::from_str(state).ok()).unwrap_or_default();
        let session_folder = path.ancestors().find(|folder| folder.ends_with("subagents")).and_then(Path::parent);
        let session_id = session_folder.and_then(|folder| folder.file_name()?.to_str()).unwrap_or(&stem).to_owned();
        Self { state, child: ChildFile::of(path, &stem), session_id }
    }

    fn child_id(&mut self, line: &Line) -> Option<String> {
        let own_file = self.child.as_ref().map(|child| child.id.clone());
        if own_file.is_none() && !line.is_sidechain.is_true() {
            return None;
        }
        line.agent_id.string().or(own_file).or_else(|| {
            let id = key(&[&line.uuid.text()?]);
            let parent = line.parent_uuid.text().map(|parent| key(&[&parent]));
            let root = parent.and_then(|parent| self.state.inline_roots.get(&parent).copied()).unwrap_or(id);
            self.state.inline_roots.insert(id, root);
            Some(format!("inline-{root:x}"))
        })
    }

    /// Notes the line's thread, and for the first line of a child, what links it to its call.
    fn place<'a>(
        &mut self,
        line: &Line,
        session_id: &'a str,
        child_id: Option<String>,
        number: u64,
        sink: &mut Sink,
    ) -> Result<SessionPlace<'a>, Reason> {
        let ts = line.timestamp.time("timestamp")?;
        let in_child = child_id.is_some();
        let thread_key = child_key(session_id, child_id.as_deref().unwrap_or_default());
        let child = self.child.as_ref();
        let meta = child.map(|child| &child.meta);
        let thread = sink.facts.thread(thread_key, ts, &sink.path, || Thread {
            source: SOURCE.name,
            session_id: session_id.to_owned(),
            child_id,
            kind: child.and_then(|child| child.kind).map(ChildKind::name),
            agent: meta
                .and_then(|meta| meta.custom_agent_type.as_deref().or(meta.agent_type.as_deref()))
                .map(agent_name),
            default_agent: child.filter(|child| child.kind == Some(ChildKind::Spawned)).map(|_| "workflow-subagent"),
            launch_key: meta.and_then(|meta| meta.tool_use_id.as_deref()).map(|id| key(&[id])),
            source_id: sink.source_id,
            ..Thread::default()
        });
        thread.headless |= line.entrypoint.text().is_some_and(|entrypoint| entrypoint.starts_with("sdk"));
        let is_first = in_child && line.parent_uuid.json().is_none() && line.kind.text().as_deref() == Some("user");
        if let Some(prompt) = line.message.object().filter(|_| is_first).and_then(|message| message.text()) {
            thread.prompt_hash = thread.prompt_hash.or(Some(key(&[user::without_teammate_tag(&prompt).trim()])));
            if prompt == "Warmup" {
                thread.kind = Some(ChildKind::WarmUp.name());
            }
        }
        (sink.last_ts, self.state.last_ts) = (Some(ts), Some(ts));
        Ok(SessionPlace {
            session_id,
            place: Place { thread_key, in_child, ts, line: number as i64, is_relayed: false },
        })
    }

    /// Where a line belongs that is no activity, and so must not stretch its session or start one.
    fn aside<'a>(
        &self,
        line: &Line,
        session_id: &'a str,
        child_id: Option<&str>,
        number: u64,
    ) -> Option<SessionPlace<'a>> {
        let ts = line.timestamp.time("timestamp").ok().or(self.state.last_ts)?;
        let (thread_key, in_child) = (child_key(session_id, child_id.unwrap_or_default()), child_id.is_some());
        Some(SessionPlace {
            session_id,
            place: Place { thread_key, in_child, ts, line: number as i64, is_relayed: false },
        })
    }

    fn message(&mut self, line: &Line, at: &SessionPlace, sink: &mut Sink) -> Result<(), Reason> {
        match line.kind.text().as_deref() {
            Some("assistant") => assistant::read(line, at, &mut self.state, sink)?,
            Some("user") => user::read(line, at, &mut self.state, sink),
            _ => {}
        }
        Ok(())
    }

    /// Early 2.1 repeats a child's lines in the lead's file. Where the child's own file is gone, they are its only record.
    fn progress(&mut self, line: &Line, session_id: &str, number: u64, sink: &mut Sink) -> Result<(), Reason> {
        let Some(data) = line.data.object() else { return Ok(()) };
        let call = line.parent_tool_use_id.text().map(|id| key(&[&id]));
        match (
            data.kind.text().as_deref(),
            data.message.object(),
            data.agent_id.string().or_else(|| line.parent_tool_use_id.string()),
        ) {
            (Some("agent_progress"), Some(relayed), Some(child_id)) => {
                let timed = if relayed.timestamp.json().is_some() { relayed } else { line };
                // Only the child's own file may say what its first line was.
                let envelope = Line { timestamp: timed.timestamp, ..Line::default() };
                let own_file = self.child.take();
                let placed = self.place(&envelope, session_id, Some(child_id), number, sink);
                self.child = own_file;
                let mut at = placed?;
                at.place.is_relayed = true;
                sink.facts.thread(at.place.thread_key, at.place.ts, &None, Thread::default).launch_key = call;
                self.message(relayed, &at, sink)?;
            }
            (Some("hook_progress"), ..) if self.child.is_none() => {
                hooks::read_name(data.hook_name, &mut self.state.threads.entry(0).or_default().conversation);
            }
            (Some("bash_progress"), ..) => {
                self.state.logs_progress = true;
                let open = self.state.threads.values_mut().find_map(|thread| thread.open_calls.get_mut(&call?));
                if let (Some(open), Ok(Some(elapsed_s))) =
                    (open, data.elapsed_time_seconds.seconds("elapsedTimeSeconds"))
                {
                    let began_at = line.timestamp.time("timestamp")? - TimeDelta::seconds(elapsed_s as i64);
                    open.notes.began_at.get_or_insert(began_at);
                }
            }
            _ => {}
        }
        Ok(())
    }
}

impl Parser for Transcript {
    fn line(&mut self, bytes: &[u8], number: u64, sink: &mut Sink) -> Result<(), Reason> {
        let line: Line = json::parse(bytes)?;
        let kind = line.kind.text().unwrap_or_default();
        // Any line can be a link in an inline child's chain.
        let child_id = self.child_id(&line);
        let session_id = line.session_id.text().map_or_else(|| self.session_id.clone(), Cow::into_owned);
        sink.written_by(line.version.text().as_deref());
        if line.cwd.json().is_some() {
            sink.on_branch(line.git_branch.text().as_deref());
        }
        match kind.as_ref() {
            kind if IRRELEVANT_TYPES.contains(&kind) => {}
            _ if !sink.enter(line.cwd.text().as_deref()) => {}
            _ if child_id.as_deref() == Some(SIDE_CALLS) => {
                let at = self.place(&line, &session_id, child_id, number, sink)?;
                assistant::read_side_call(&line, &at, &mut self.state, sink)?;
            }
            "assistant" | "user" => {
                let at = self.place(&line, &session_id, child_id, number, sink)?;
                self.message(&line, &at, sink)?;
            }
            "progress" => self.progress(&line, &session_id, number, sink)?,
            "result" | "error" if let Some(child_id) = line.agent_id.text() => {
                let outcome = if kind == "result" { Outcome::Ok } else { Outcome::Failed };
                notices::ending(&session_id, &child_id, outcome, None, sink);
            }
            "attachment" | "queue-operation" | "system" | "pr-link" | "ai-title" | "custom-title" | "summary" => {
                if let Some(at) = self.aside(&line, &session_id, child_id.as_deref(), number) {
                    notices::read(&line, &at, &mut self.state, sink);
                }
            }
            "call-started" if let Some(id) = line.tool_use_id.text() => {
                self.state.beginnings.insert(key(&[&id]), line.timestamp.time("timestamp")?);
            }
            "api-request-shape" | "cost-state" => {
                if let Some(at) = self.aside(&line, &session_id, child_id.as_deref(), number) {
                    let conversation = &mut self.state.thread(&at).conversation;
                    match (line.shape.object(), conversation.start(at.place, sink)) {
                        (Some(shape), Some(mut parts)) => start::read_shape(shape, &mut parts),
                        // The client sums up its cost as it exits, so a later call belongs to a resumed session.
                        _ if kind == "cost-state" => conversation.disturb(Disturbance::Resume),
                        _ => {}
                    }
                }
            }
            _ => sink.passed_over += 1,
        }
        Ok(())
    }

    fn state(&self) -> Option<String> {
        serde_json::to_string(&self.state).ok()
    }
}
