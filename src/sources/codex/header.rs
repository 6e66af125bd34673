//! Whose rollout a file is, and which of its lines were copied from a parent.

use chrono::{DateTime, TimeDelta, Utc};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::SOURCE;
use super::wire::{Payload, entries};
use crate::ingest::json::Raw;
use crate::ingest::transcripts::facts::{ChildKind, Thread, key};
use crate::ingest::transcripts::{Place, Sink};
use crate::settings::projects::repository_name;

/// History is copied in one go, so a longer pause than this comes after it.
const LONGEST_PAUSE_IN_A_COPY: TimeDelta = TimeDelta::seconds(1);

/// What the first `session_meta` line says.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Header {
    pub(super) thread_id: String,
    /// The lead's thread, as far as this file knows.
    lead_id: Option<String>,
    parent_id: Option<String>,
    is_read: bool,
    is_child: bool,
    kind: Option<ChildKind>,
    role: Option<String>,
    task_name_hash: Option<u64>,
    is_headless: bool,
    pub(super) version: Option<String>,
    branch: Option<String>,
    repository: Option<String>,
    /// True for a fork that points to its history instead of copying it.
    pub(super) continues_another_file: bool,
    pub(super) copied: Copied,
}

/// Tells the lines that are a parent's, and so must not count here.
///
/// The header may give the ordinal of the first own line. When Codex rewrites an old child, it sets that past the end
/// of the file, so the lines below it are still the child's own if something shows it.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Copied {
    first_own_ordinal: Option<i64>,
    /// When the thread was made, in the milliseconds of its id. A turn with an older id is the parent's.
    made_at: Option<u64>,
    is_fork: bool,
    /// The hash of the name under which the child is sent its task.
    address: Option<u64>,
    turns: u32,
    last_ts: Option<DateTime<Utc>>,
    has_ended: bool,
}

pub(super) fn thread_key(thread_id: &str) -> u64 {
    key(&[SOURCE.name, thread_id])
}

/// What links a child to a call that only named its task.
pub(super) fn task_name_hash(path: &str) -> u64 {
    key(&[path.rsplit('/').next().unwrap_or_default()])
}

/// The time in a version 7 UUID, which is what Codex gives its threads and turns.
fn made_at(id: &str) -> Option<u64> {
    let is_timed = id.len() == 36 && id.get(13..15) == Some("-7");
    let mut digits = id.get(..13).filter(|_| is_timed)?.chars().filter(|c| *c != '-');
    digits.try_fold(0, |millis, digit| Some(millis << 4 | u64::from(digit.to_digit(16)?)))
}

impl Header {
    /// Until a header is read, the file's name stands for the thread.
    pub(super) fn named(stem: &str) -> Self {
        Self { thread_id: stem.into(), ..Self::default() }
    }

    pub(super) fn is_read(&self) -> bool {
        self.is_read
    }

    pub(super) fn session_id(&self) -> &str {
        self.lead_id.as_deref().unwrap_or(&self.thread_id)
    }

    /// Returns the thread whose history the next lines are. Only the first header is this file's own.
    pub(super) fn read(&mut self, header: &Payload) -> String {
        let id = header.id.string().unwrap_or_else(|| self.thread_id.clone());
        let origin = header.forked_from_id.string();
        if std::mem::replace(&mut self.is_read, true) {
            self.copied.is_fork |= id != self.thread_id;
            // A fork that was appended to its parent's file repeats what has just been read.
            if origin.as_ref() == Some(&self.thread_id) {
                self.copied.made_at = made_at(&id);
            }
            return id;
        }
        let source: Json = header.source.parse().unwrap_or_default();
        let spawn = &source["subagent"]["thread_spawn"];
        let of_spawn = |name: &str| spawn[name].as_str().map(String::from);
        self.parent_id = of_spawn("parent_thread_id").or_else(|| header.parent_thread_id.string());
        self.is_child = !source["subagent"].is_null() || header.thread_source.text().as_deref() == Some("subagent");
        // A rewritten child names itself as the session.
        let lead_id = header.session_id.string().filter(|lead_id| *lead_id != id);
        self.lead_id = lead_id.or_else(|| self.parent_id.clone()).filter(|_| self.is_child);
        self.kind = match source["subagent"].as_str() {
            Some("compact") => Some(ChildKind::Compaction),
            _ => spawn.is_object().then_some(ChildKind::Spawned),
        };
        self.role = of_spawn("agent_role").or_else(|| header.agent_role.string());
        let address = of_spawn("agent_path").or_else(|| header.agent_path.string());
        self.task_name_hash = address.as_deref().map(task_name_hash);
        self.is_headless = source == "exec";
        self.version = header.cli_version.string();
        let git = entries(header.git);
        self.branch = git.get("branch").string();
        self.repository = git.get("repository_url").text().and_then(|url| repository_name(&url));
        self.continues_another_file = header.history_base.json().is_some();
        self.copied = Copied {
            first_own_ordinal: header.subagent_history_start_ordinal.count("ordinal").ok().flatten(),
            // A person's fork keeps its copy, through which its calls and turns lead into the parent.
            made_at: made_at(&id).filter(|_| self.is_child),
            is_fork: origin.is_some(),
            address: address.map(|address| key(&[&address])),
            ..Copied::default()
        };
        self.thread_id.clone_from(&id);
        origin.unwrap_or(id)
    }

    /// Notes that the thread was active, and says where the line's facts belong.
    pub(super) fn place(&self, ts: DateTime<Utc>, number: u64, sink: &mut Sink) -> Place {
        sink.facts.thread(thread_key(&self.thread_id), ts, &sink.path, || Thread {
            source: SOURCE.name,
            session_id: self.session_id().to_owned(),
            child_id: self.is_child.then(|| self.thread_id.clone()),
            parent_key: self.parent_id.as_deref().filter(|_| self.is_child).map(thread_key),
            kind: self.kind.map(ChildKind::name),
            agent: self.role.clone(),
            headless: self.is_headless,
            prompt_hash: self.task_name_hash,
            repository: self.repository.clone(),
            trusts_last_word: true,
            source_id: sink.source_id,
            ..Thread::default()
        });
        sink.on_branch(self.branch.as_deref());
        sink.written_by(self.version.as_deref());
        sink.last_ts = Some(ts);
        self.at(ts, number as i64)
    }

    pub(super) fn at(&self, ts: DateTime<Utc>, line: i64) -> Place {
        Place { thread_key: thread_key(&self.thread_id), in_child: self.is_child, ts, line, is_relayed: false }
    }
}

impl Copied {
    pub(super) fn note_turn(&mut self) {
        self.turns += 1;
    }

    /// No copied line is addressed to the child.
    pub(super) fn note_recipient(&mut self, recipient: Raw) {
        self.has_ended |= recipient.text().is_some_and(|recipient| self.address == Some(key(&[&recipient])));
    }

    pub(super) fn covers(&mut self, ordinal: Option<i64>, turn_id: Option<&str>, ts: DateTime<Utc>) -> bool {
        let follows_pause = self.last_ts.is_some_and(|last_ts| ts - last_ts > LONGEST_PAUSE_IN_A_COPY);
        self.last_ts = self.last_ts.max(Some(ts));
        // The first turn of a fork is the parent's, whatever its times.
        self.has_ended |= follows_pause && (self.turns > 1 || !self.is_fork);
        let is_older = turn_id.and_then(made_at).zip(self.made_at).map(|(turn, thread)| turn < thread);
        match ordinal.zip(self.first_own_ordinal) {
            Some((ordinal, first_own)) => ordinal < first_own && is_older.unwrap_or(!self.has_ended),
            None => self.is_fork && is_older == Some(true),
        }
    }
}
