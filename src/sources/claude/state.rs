//! What must outlast one read of a transcript. It holds hashes, counts and the name of a skill, and no other text.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::SessionPlace;
use crate::ingest::transcripts::{Conversation, OpenCalls, RunningCalls};

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct State {
    /// Version 1.0 wrote children into the lead's file, with no id. This maps each of their lines to
    /// the first line of its chain.
    pub(super) inline_roots: BTreeMap<u64, u64>,
    /// By thread. The lead's is under 0, since a resumed session goes on under a new id.
    pub(super) threads: BTreeMap<u64, ThreadState>,
    /// The keys of the calls that launched a child in the background, by the hash of their id or of the teammate's name.
    pub(super) launches: BTreeMap<u64, u64>,
    /// The commands and children in the background, by their task's id.
    pub(super) running: RunningCalls,
    /// When tools began to run, by the hash of their call's id. That may be logged before the call is.
    pub(super) beginnings: BTreeMap<u64, DateTime<Utc>>,
    /// The client's own calls that have not come back, by the hash of the id of their latest line.
    pub(super) side_calls: BTreeMap<u64, SideCall>,
    /// True once two responses have had one id.
    pub(super) reuses_ids: bool,
    /// True once the file has shown that it logs the progress of a command that takes a while.
    pub(super) logs_progress: bool,
    /// Some lines, such as titles, have no time of their own.
    pub(super) last_ts: Option<DateTime<Utc>>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct ThreadState {
    pub(super) conversation: Conversation,
    pub(super) last_response: Option<LastResponse>,
    pub(super) open_calls: OpenCalls<CallNotes>,
    /// The key of the last call of a skill, and when it returned. The skill's text follows its result.
    pub(super) loading_skill: Option<(u64, DateTime<Utc>)>,
    /// The skill that this turn has loaded.
    pub(super) skill: Option<String>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct LastResponse {
    pub(super) id_hash: u64,
    pub(super) key: u64,
    pub(super) input_counts: [i64; 3],
    pub(super) has_stopped: bool,
    pub(super) is_answered: bool,
    pub(super) is_followed_by_prompt: bool,
}

/// What is known of a tool use that has no result yet.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct CallNotes {
    pub(super) role: Role,
    /// When its progress shows it to have begun.
    pub(super) began_at: Option<DateTime<Utc>>,
    /// How long the client waits for a command, which is not at all for one in the background.
    pub(super) timeout_ms: Option<i64>,
}

/// The calls whose result needs more than a glance.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) enum Role {
    #[default]
    Plain,
    /// It does nothing but wait for the person.
    Asks,
    LoadsSkill,
    /// It waits for what the call with this key has started.
    Polls(u64),
    /// A workflow's agent ends by handing in its result.
    HandsIn,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct SideCall {
    pub(super) model: Option<String>,
    pub(super) sent_at: DateTime<Utc>,
}

impl State {
    pub(super) fn thread(&mut self, at: &SessionPlace) -> &mut ThreadState {
        self.threads.entry(if at.place.in_child { at.place.thread_key } else { 0 }).or_default()
    }
}
