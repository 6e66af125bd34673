//! Reads a child's own file, for what its parent's telemetry leaves out: the output of the tools that worked, and the calls
//! that never ended.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::tools::{self, Asked};
use super::wire::Line;
use super::{SOURCE, notices};
use crate::ingest::json::{Raw, Reason};
use crate::ingest::transcripts::facts::{Outcome, is_unique, key};
use crate::ingest::transcripts::{Place, Sink, ThreadState, Tokens};

/// Gives a child's model calls the same keys in both files, which share no id of a call but have the same counts.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct CallKeys {
    /// How many calls have had some counts, by the hash of those. A retry may have the same.
    seen: BTreeMap<u64, u64>,
}

impl CallKeys {
    /// `None` if another session may have a child with this id.
    pub(super) fn next(&mut self, child: &str, tokens: Tokens) -> Option<u64> {
        let counts = format!("{:?}", tokens.known());
        let repeats = self.seen.entry(key(&[&counts])).and_modify(|repeats| *repeats += 1).or_default();
        is_unique(child).then(|| key(&[SOURCE.name, child, &format!("{counts} {repeats}")]))
    }
}

/// The scope that a child's tool call has in both files; `None` if its id can recur.
pub(super) fn shared_scope(call_id: &str) -> Option<u64> {
    is_unique(call_id).then(|| key(&[SOURCE.name]))
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct OwnFile {
    thread: ThreadState,
    keys: CallKeys,
    last_call: Option<u64>,
    /// True once an answer has named its round. The telemetry of older versions may lack the ids of tool calls.
    has_rounds: bool,
}

impl OwnFile {
    /// Whether the telemetry's facts can be matched with those of this line.
    pub(super) fn admits(&mut self, line: &Line) -> bool {
        self.has_rounds |= line.agent_round.exists();
        self.has_rounds
    }

    pub(super) fn take(&mut self, line: &Line, child: &str, place: Place, sink: &mut Sink) -> Result<(), Reason> {
        if line.agent_round.exists() {
            self.last_call = self.keys.next(child, line.usage_metadata.tokens()?);
        }
        for call in line.message.parts.iter().map(|part| &part.function_call) {
            if let Some(id) = call.id.text()
                && let Some(scope) = shared_scope(&id)
            {
                Asked::of(call.name, call.args).open(&id, (scope, self.last_call), &mut self.thread, place, sink);
            }
        }
        for (id, mut reply) in tools::replies(line) {
            // Only the telemetry says whether an error is a failure, a refusal or a block, and it has the same text.
            if reply.outcome == Outcome::Failed {
                reply.overrule(Outcome::Unknown, "");
            }
            notices::read_status(&reply.text, &mut self.thread, place, sink);
            if let Some(result) = tools::close(&id, reply, Raw::default(), &mut self.thread, place, sink) {
                result.revision = i64::from(result.exit_code.is_some());
            }
        }
        Ok(())
    }
}
