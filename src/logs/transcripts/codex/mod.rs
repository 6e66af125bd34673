//! Parses a Codex rollout.
//!
//! A fork or a child may replay its parent's history under new times. Every fact is therefore keyed
//! on ids that a replay repeats, and of two facts with one key the store keeps the earlier.

mod tools;
mod usage;
mod wire;

use std::path::Path;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use self::usage::Counter;
use self::wire::{Line, Payload};
use super::facts::{ChildKind, Ending, Outcome, Thread, key};
use super::{Parser, Sink};
use crate::logs::json::{self, Reason};

/// Types of line that we know to hold nothing for us.
const IRRELEVANT_TYPES: &[&str] = &["compacted", "world_state"];

/// Everything that later lines depend on, and so what must outlast one read of the file.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Rollout {
    thread_id: String,
    /// The lead's thread, as far as this file knows.
    session_id: Option<String>,
    parent_id: Option<String>,
    /// The thread whose history the lines are, which during a replay is the parent.
    history_id: String,
    has_header: bool,
    is_child: bool,
    kind: Option<ChildKind>,
    role: Option<String>,
    task_name_hash: Option<u64>,
    is_headless: bool,
    /// Lines with a lower ordinal are the parent's.
    first_own_ordinal: Option<i64>,
    cwd: Option<String>,
    model: Option<String>,
    turn_id: Option<String>,
    turn_has_failed: bool,
    counter: Counter,
    open_calls: tools::OpenCalls,
}

/// Where a line belongs.
struct Place {
    thread_key: u64,
    in_child: bool,
    ts: DateTime<Utc>,
    line: i64,
}

fn thread_key(thread_id: &str) -> u64 {
    key(&["codex", thread_id])
}

/// What links a child to a call that only named its task.
fn task_name_hash(path: &str) -> u64 {
    key(&[path.rsplit('/').next().unwrap_or_default()])
}

impl Rollout {
    pub(super) fn new(path: &Path, state: Option<&str>) -> Self {
        state.and_then(|state| serde_json::from_str(state).ok()).unwrap_or_else(|| {
            let stem = crate::logs::discover::log_stem(path).unwrap_or_default();
            Self { thread_id: stem.into(), history_id: stem.into(), ..Self::default() }
        })
    }

    /// Only the first header is this file's own; a later one comes with replayed history.
    fn read_header(&mut self, header: &Payload) {
        self.history_id = header.id.string().unwrap_or_else(|| self.thread_id.clone());
        if std::mem::replace(&mut self.has_header, true) {
            return;
        }
        let source: Json = header.source.parse().unwrap_or_default();
        let spawn = &source["subagent"]["thread_spawn"];
        let of_spawn = |name: &str| spawn[name].as_str().map(String::from);
        self.thread_id.clone_from(&self.history_id);
        self.parent_id = of_spawn("parent_thread_id").or_else(|| header.parent_thread_id.string());
        self.is_child = !source["subagent"].is_null() || header.thread_source.text().as_deref() == Some("subagent");
        self.session_id = header.session_id.string().or_else(|| self.parent_id.clone()).filter(|_| self.is_child);
        self.kind = match source["subagent"].as_str() {
            Some("compact") => Some(ChildKind::Compaction),
            _ => spawn.is_object().then_some(ChildKind::Spawned),
        };
        self.role = of_spawn("agent_role").or_else(|| header.agent_role.string());
        self.task_name_hash =
            of_spawn("agent_path").or_else(|| header.agent_path.string()).as_deref().map(task_name_hash);
        self.is_headless = source == "exec";
        self.first_own_ordinal = header.subagent_history_start_ordinal.count("ordinal").ok().flatten();
        self.cwd = header.cwd.string();
        if let Some(origin) = header.forked_from_id.string() {
            self.history_id = origin;
        }
    }

    fn place(&self, ts: DateTime<Utc>, number: u64, sink: &mut Sink) -> Place {
        let own_key = thread_key(&self.thread_id);
        sink.facts.thread(own_key, ts, &sink.path, || Thread {
            source: "codex",
            session_id: self.session_id.clone().unwrap_or_else(|| self.thread_id.clone()),
            child_id: self.is_child.then(|| self.thread_id.clone()),
            parent_key: self.parent_id.as_deref().filter(|_| self.is_child).map(thread_key),
            kind: self.kind.map(ChildKind::name),
            agent: self.role.clone(),
            headless: self.is_headless,
            prompt_hash: self.task_name_hash,
            source_id: sink.job.source_id,
            ..Thread::default()
        });
        sink.last_ts = Some(ts);
        Place { thread_key: own_key, in_child: self.is_child, ts, line: number as i64 }
    }

    fn end_turn(&self, event: &Payload, outcome: Outcome, place: &Place, sink: &mut Sink) {
        let turn = event.turn_id.string().or_else(|| self.turn_id.clone());
        let turn = turn.unwrap_or_else(|| format!("{} {}", self.thread_id, place.line));
        sink.facts.endings.push(Ending {
            key: key(&["turn", &turn]),
            ts: place.ts,
            thread_key: Some(place.thread_key),
            outcome: outcome.name(),
            is_own_word: true,
            source_id: sink.job.source_id,
            ..Ending::default()
        });
    }
}

impl Parser for Rollout {
    fn line(&mut self, bytes: &[u8], number: u64, sink: &mut Sink) -> Result<(), Reason> {
        let line: Line = json::parse(bytes)?;
        let kind = line.kind.text().unwrap_or_default();
        // The oldest files have no envelope, and no times or token counts either.
        let Some(payload) = line.payload.object() else {
            sink.passed_over += 1;
            return Ok(());
        };
        let event = payload.kind.text().unwrap_or_default();
        match (kind.as_ref(), event.as_ref()) {
            ("session_meta", _) => self.read_header(payload),
            ("turn_context", _) | ("event_msg", "task_started" | "turn_started") => {
                self.cwd = payload.cwd.string().or(self.cwd.take());
                self.model = payload.model.string().or(self.model.take());
                self.turn_id = payload.turn_id.string().or(self.turn_id.take());
                self.turn_has_failed = false;
            }
            ("event_msg" | "response_item" | "token_usage_record", _) => {}
            (kind, _) => {
                sink.passed_over += i64::from(!IRRELEVANT_TYPES.contains(&kind));
                return Ok(());
            }
        }
        if kind == "session_meta" && line.timestamp.json().is_none() || !sink.enter(self.cwd.as_deref()) {
            return Ok(());
        }
        let place = self.place(line.timestamp.time("timestamp")?, number, sink);
        let is_replayed =
            line.ordinal.count("ordinal")?.zip(self.first_own_ordinal).is_some_and(|(at, first)| at < first);

        if kind == "token_usage_record" || matches!(event.as_ref(), "token_count" | "token_usage_record") {
            // A replayed count still moves the counter.
            let call = self.counter.advance(payload, self.turn_id.as_deref().unwrap_or(&self.history_id))?;
            if let Some(call) = call.filter(|_| !is_replayed) {
                call.record(self.model.as_deref(), &place, sink);
            }
        } else if !is_replayed {
            match event.as_ref() {
                "error" => self.turn_has_failed = true,
                "task_complete" | "turn_complete" => {
                    let has_failed = self.turn_has_failed || payload.error.json().is_some();
                    self.end_turn(payload, if has_failed { Outcome::Failed } else { Outcome::Ok }, &place, sink);
                }
                "turn_aborted" => self.end_turn(payload, Outcome::Killed, &place, sink),
                event => self.open_calls.read(event, payload, &place, sink),
            }
        }
        Ok(())
    }

    fn state(&self) -> Option<String> {
        serde_json::to_string(self).ok()
    }
}
