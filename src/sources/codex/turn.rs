//! The turn that is under way, and ids for what happens in it that are the same in every copy of it.

use serde::{Deserialize, Serialize};

/// An id of this length is a UUID. Shorter ones count up from the start of each thread.
const UUID_LENGTH: usize = 36;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Turn {
    /// The thread whose history the lines are, which in a fork is the parent.
    pub(super) history_id: String,
    pub(super) id: Option<String>,
    /// The latest id as logged, even if Codex made it up when it rewrote the file.
    pub(super) logged_id: Option<String>,
    pub(super) has_failed: bool,
    // Each kind is counted by itself, since a copy may leave out some kinds.
    pub(super) prompts: u32,
    pub(super) calls: u32,
    pub(super) compactions: u32,
    pub(super) mishaps: u32,
}

/// A rewritten file numbers the turns that had no id, and such an id would make known facts look new.
fn is_original(id: &str) -> bool {
    !id.starts_with("rollout-")
}

impl Turn {
    pub(super) fn in_history(thread_id: &str) -> Self {
        Self { history_id: thread_id.into(), ..Self::default() }
    }

    /// Notes a line that opens a turn or repeats its settings, and tells whether the turn is a new one.
    pub(super) fn begin(&mut self, id: Option<String>) -> bool {
        self.has_failed = false;
        if id.is_none() || id == self.logged_id {
            return false;
        }
        self.logged_id.clone_from(&id);
        if id.as_deref().is_some_and(is_original) && id != self.id {
            (self.id, self.prompts, self.calls, self.compactions, self.mishaps) = (id, 0, 0, 0, 0);
        }
        true
    }

    /// What tells a turn from all others: the one with this id, else the present one.
    pub(super) fn named_by(&self, id: Option<String>) -> Option<String> {
        let id = id.filter(|id| is_original(id)).or_else(|| self.id.clone())?;
        Some(if id.len() >= UUID_LENGTH { id } else { format!("{} {id}", self.history_id) })
    }

    /// An id for something that is known by `within` in this turn.
    pub(super) fn id_of(&self, within: impl std::fmt::Display) -> String {
        format!("{} {within}", self.named_by(None).as_ref().unwrap_or(&self.history_id))
    }
}
