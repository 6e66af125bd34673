//! Follows what goes on running after its call has returned, so that later polls and notices reach that call.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::facts::{Outcome, ToolResult};
use super::outcome::Failure;
use super::{OpenCall, Place, Sink};

/// Few of these are ever said to have ended, so the oldest make room.
const MAX_RUNNING: usize = 32;

/// What a record says of a command.
#[derive(Debug)]
pub(crate) enum RunState {
    Running,
    /// It may have ended, and nothing says how.
    Unknown,
    Ended(Option<Failure>),
}

/// Oldest first. It holds no text, so it can be part of a parser's state.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct RunningCalls(Vec<RunningCall>);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct RunningCall {
    call: OpenCall,
    /// The hashes of the ids by which the agent asks after it.
    pub(crate) handles: Vec<u64>,
    left_at: DateTime<Utc>,
    /// How often it has been told of. Of two results that leave its end open, the later counts.
    tellings: i64,
    /// True once the agent has finished a turn without it, as it does with a server.
    is_abandoned: bool,
}

impl RunState {
    /// The end of a command, by what its client says of it and by its exit code.
    pub(crate) fn ended(outcome: Outcome, exit_code: Option<i64>) -> Self {
        Self::Ended(match (outcome, exit_code.filter(|code| *code != 0)) {
            (Outcome::Ok | Outcome::Failed, Some(code)) => Some(Failure::exited(code)),
            (Outcome::Ok, None) => None,
            (outcome, _) => Some(Failure::of(outcome, None)),
        })
    }

    /// The result of a call of which this is the latest word.
    pub(crate) fn result<Notes>(self, call: &OpenCall<Notes>, bytes: usize, place: Place, sink: &Sink) -> ToolResult {
        let open =
            |outcome: Outcome| ToolResult { outcome: outcome.name(), ..sink.tool_result(call.key, bytes, place) };
        match self {
            Self::Running => ToolResult { left_at: Some(place.ts), ..open(Outcome::Running) },
            Self::Unknown => open(Outcome::Unknown),
            Self::Ended(failure) => call.result(bytes, failure, place, sink),
        }
    }
}

impl RunningCalls {
    pub(crate) fn add(&mut self, call: OpenCall, handles: Vec<u64>, left_at: DateTime<Utc>) {
        self.0.drain(..self.0.len().saturating_sub(MAX_RUNNING));
        self.0.push(RunningCall { call, handles, left_at, tellings: 0, is_abandoned: false });
    }

    /// The key of the latest call that has this handle.
    pub(crate) fn key_of(&self, handle: u64) -> Option<u64> {
        self.0.iter().rfind(|running| running.handles.contains(&handle)).map(|running| running.call.key)
    }

    pub(crate) fn get(&mut self, key: u64) -> Option<&mut RunningCall> {
        self.0.iter_mut().rfind(|running| running.call.key == key)
    }

    /// From now on, what becomes of these commands does not make their runs longer.
    pub(crate) fn abandon(&mut self) {
        self.0.iter_mut().for_each(|running| running.is_abandoned = true);
    }
}

impl RunningCall {
    /// Adds a later word of a command. The size of `output` stays with the record that brought it.
    pub(crate) fn tell(&mut self, state: RunState, output: &str, session_id: &str, place: Place, sink: &mut Sink) {
        if !self.call.is_shell {
            return;
        }
        self.tellings += 1;
        let revision = if matches!(state, RunState::Ended(_)) { 1 } else { self.tellings };
        let ts = if self.is_abandoned { self.left_at } else { place.ts };
        let mut result = state.result(&self.call, 0, Place { ts, ..place }, sink);
        result.sign(output, true, sink.path.as_deref());
        sink.facts.tool_results.push(ToolResult { revision, left_at: Some(self.left_at), ..result });
        self.call.note_pull_request(output, session_id, place, sink);
    }
}
