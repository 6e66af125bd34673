//! Parses a Claude Code transcript: a lead's, a child's, or an early one that holds both.

mod assistant;
mod user;
mod wire;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use self::wire::{ChildMeta, Line};
use super::facts::{ChildKind, Thread, key};
use super::{Parser, Sink};
use crate::files;
use crate::logs::json::{self, Reason};
use crate::logs::yakos::hooks::agent_name;

/// Types of line that we know to hold nothing for us.
const IRRELEVANT_TYPES: &[&str] = &[
    "system",
    "progress",
    "summary",
    "file-history-snapshot",
    "permission-mode",
    "mode",
    "last-prompt",
    "ai-title",
    "custom-title",
    "agent-name",
    "worktree-state",
    "atis-latch",
];

/// What must outlast one read of the file.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct State {
    /// Version 1.0 wrote children into the lead's file, with no id. This maps each of their lines to
    /// the first line of its chain.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    inline_roots: BTreeMap<u64, u64>,
    /// Shell calls that have no result yet. Their error text is output, which is not kept.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    open_shell_calls: BTreeSet<u64>,
}

pub(super) struct Transcript {
    state: State,
    /// The file's name, which stands in for a missing session id.
    stem: String,
    child: Option<ChildFile>,
}

/// What the name and the neighbours of a child's own file say.
struct ChildFile {
    id: String,
    kind: Option<ChildKind>,
    meta: ChildMeta,
}

/// Where a line belongs.
struct Place<'a> {
    session_id: &'a str,
    thread_key: u64,
    in_child: bool,
    ts: DateTime<Utc>,
    line: i64,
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
    pub(super) fn new(path: &Path, state: Option<&str>) -> Self {
        let stem = crate::logs::discover::log_stem(path).unwrap_or_default().to_owned();
        let state = state.and_then(|state| serde_json::from_str(state).ok()).unwrap_or_default();
        Self { state, child: ChildFile::of(path, &stem), stem }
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
        &self,
        line: &Line,
        session_id: &'a str,
        child_id: Option<String>,
        number: u64,
        sink: &mut Sink,
    ) -> Result<Place<'a>, Reason> {
        let ts = line.timestamp.time("timestamp")?;
        let in_child = child_id.is_some();
        let thread_key = child_key(session_id, child_id.as_deref().unwrap_or_default());
        let child = self.child.as_ref();
        let thread = sink.facts.thread(thread_key, ts, &sink.path, || Thread {
            source: "claude",
            session_id: session_id.to_owned(),
            child_id,
            kind: child.and_then(|child| child.kind).map(ChildKind::name),
            agent: child.and_then(|child| child.meta.agent_type.as_deref()).map(agent_name),
            launch_key: child.and_then(|child| child.meta.tool_use_id.as_deref()).map(|id| key(&[id])),
            source_id: sink.job.source_id,
            ..Thread::default()
        });
        thread.headless |= line.entrypoint.text().is_some_and(|entrypoint| entrypoint.starts_with("sdk"));
        if in_child && line.parent_uuid.json().is_none() && line.kind.text().as_deref() == Some("user") {
            let prompt = line.message.object().and_then(|message| message.text());
            thread.prompt_hash = thread.prompt_hash.or(prompt.as_deref().map(|prompt| key(&[prompt.trim()])));
            if prompt.as_deref() == Some("Warmup") {
                thread.kind = Some(ChildKind::WarmUp.name());
            }
        }
        sink.last_ts = Some(ts);
        Ok(Place { session_id, thread_key, in_child, ts, line: number as i64 })
    }
}

impl Parser for Transcript {
    fn line(&mut self, bytes: &[u8], number: u64, sink: &mut Sink) -> Result<(), Reason> {
        let line: Line = json::parse(bytes)?;
        let kind = line.kind.text().unwrap_or_default();
        // Any line can be a link in an inline child's chain.
        let child_id = self.child_id(&line);
        let session_id = line.session_id.string().unwrap_or_else(|| self.stem.clone());
        match kind.as_ref() {
            "user" | "assistant" | "attachment" | "queue-operation" if !sink.enter(line.cwd.text().as_deref()) => {}
            "assistant" => {
                let place = self.place(&line, &session_id, child_id, number, sink)?;
                assistant::read(&line, &place, &mut self.state, sink)?;
            }
            "user" => {
                let place = self.place(&line, &session_id, child_id, number, sink)?;
                user::read(&line, &place, &mut self.state, sink);
            }
            "attachment" | "queue-operation" => user::read_queued(&line, &session_id, sink)?,
            kind if IRRELEVANT_TYPES.contains(&kind) => {}
            _ => sink.passed_over += 1,
        }
        Ok(())
    }

    fn state(&self) -> Option<String> {
        (self.state != State::default()).then(|| serde_json::to_string(&self.state).ok()).flatten()
    }
}
