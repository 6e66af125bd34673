//! Follows the scripts through which current models call their tools.
//!
//! A script has one row, named for what its code seems to do. When the client reports what really ran, the first
//! such call takes over that row and each further one gets its own. They share the bytes that the script returned.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::calls::CallNotes;
use super::output::{Handle, Output};
use super::printed::Printed;
use super::results::judged;
use super::tools::{self, COMMAND, PATCH, SCRIPT};
use super::wire::Content;
use super::{Rollout, patch};
use crate::ingest::shell::Exit;
use crate::ingest::transcripts::facts::{ToolKind, ToolResult, ToolUse, key};
use crate::ingest::transcripts::{OpenCall, Place, RunState, Sink};

/// Older builds never report a script's commands, so not all scripts can be kept until they do.
const MAX_SCRIPTS: usize = 32;

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Scripts {
    /// The scripts that may still be reported on, oldest first.
    open: Vec<Script>,
    /// True once the client has reported a command that a script ran. Older builds never do.
    pub(super) are_reported: bool,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct Script {
    key: u64,
    ts: DateTime<Utc>,
    response: Option<u64>,
    /// True when its row stands for commands, so that only a command may take it over.
    runs_commands: bool,
    /// How many commands its code spells out.
    commands: usize,
    is_taken_over: bool,
    /// How many of the calls in its code are still to be reported.
    unreported: usize,
    /// The key of each call that was reported before the script returned, and the size of its result.
    reported: Vec<(u64, usize)>,
    reported_at: Option<DateTime<Utc>>,
    has_failed_call: bool,
    returned_at: Option<DateTime<Utc>>,
    outlived_turn: bool,
}

/// Where the row of a call from a script belongs.
pub(super) struct InScript {
    pub(super) key: u64,
    pub(super) script_key: u64,
    pub(super) response: Option<u64>,
    pub(super) began_at: DateTime<Utc>,
    pub(super) awaited_until: DateTime<Utc>,
    /// When the agent went on, if the call was then still running.
    pub(super) left_at: Option<DateTime<Utc>>,
}

/// What a script needs to know of a call that the client reported.
pub(super) struct Report<'a> {
    pub(super) id: &'a str,
    pub(super) kind: ToolKind,
    pub(super) began_at: Option<DateTime<Utc>>,
    pub(super) ended_at: DateTime<Utc>,
    pub(super) bytes: usize,
    pub(super) has_failed: bool,
}

impl Scripts {
    pub(super) fn credit(&mut self, key: u64, response: Option<u64>) {
        self.open.iter_mut().filter(|script| script.key == key).for_each(|script| script.response = response);
    }

    pub(super) fn end_turn(&mut self, ts: DateTime<Utc>) {
        for script in &mut self.open {
            (script.returned_at, script.outlived_turn) = (script.returned_at.or(Some(ts)), true);
        }
    }

    /// Finds the script that made a call. No report names it, so it is the one that was running when the call began.
    pub(super) fn adopt(&mut self, call: &Report) -> Option<InScript> {
        let began_at = call.began_at.unwrap_or(call.ended_at);
        let was_running = |script: &Script| script.ts <= began_at && script.returned_at.is_none_or(|at| at > began_at);
        let at = (self.open.iter().position(was_running))
            .or_else(|| self.open.iter().rposition(|script| script.ts <= began_at && script.unreported > 0))
            .or_else(|| self.open.len().checked_sub(1))?;
        let script = &mut self.open[at];
        self.are_reported |= call.kind == ToolKind::Shell;
        let takes_over = !script.is_taken_over && script.runs_commands == (call.kind == ToolKind::Shell);
        let own_key = if takes_over { script.key } else { script.key ^ key(&[call.id]) };
        let began_at = call.began_at.or(script.reported_at).unwrap_or(script.ts).max(script.ts);
        (script.is_taken_over, script.has_failed_call) = (script.is_taken_over || takes_over, call.has_failed);
        (script.unreported, script.reported_at) = (script.unreported.saturating_sub(1), Some(call.ended_at));
        if script.returned_at.is_none() {
            script.reported.push((own_key, call.bytes));
        }
        let awaited_until = script.returned_at.filter(|_| script.outlived_turn).unwrap_or(call.ended_at);
        let (response, left_at) = (script.response, script.returned_at.map(|at| at.max(began_at)));
        Some(InScript { key: own_key, script_key: script.key, response, began_at, awaited_until, left_at })
    }
}

/// Splits a number of bytes in proportion to some sizes, without remainder.
fn shares(bytes: usize, sizes: &[(u64, usize)]) -> impl Iterator<Item = (u64, usize)> {
    let total: u128 = sizes.iter().map(|(_, size)| *size as u128 + 1).sum();
    sizes.iter().scan((0, 0), move |(weight, given), &(key, size)| {
        *weight += size as u128 + 1;
        let share = (bytes as u128 * *weight / total) as usize - *given;
        *given += share;
        Some((key, share))
    })
}

impl Rollout {
    /// Names a script's row for what its code seems to do. If it runs commands, it returns what their exit codes mean.
    pub(super) fn begin_script(&mut self, row: &mut ToolUse, code: &str, sink: &Sink) -> Option<Exit> {
        let (named, commands) = (tools::named_in(code), tools::commands_in(code));
        let runs_commands = commands.is_some() || named.contains(&COMMAND);
        let (count, mut exit) = (named.iter().filter(|tool| **tool == COMMAND).count(), None);
        row.is_wait = tools::only_waits(code, &named);
        if runs_commands {
            exit = Some(row.run(commands.as_deref()));
        } else if let Some(tool) = tools::chief(&named) {
            (row.tool, row.kind) = (tool.to_owned(), tools::kind_of(tool).name());
            row.file_path = patch::asked(tools::patch_in(code), sink.path.as_deref()).pop().map(|change| change.path);
        }
        let is_reported = |tool: &&&str| matches!(**tool, COMMAND | PATCH) || tool.starts_with("mcp__");
        let unreported = named.iter().filter(is_reported).count();
        let scripts = &mut self.calls.scripts.open;
        scripts.retain(|script| script.returned_at.is_none() || script.unreported > 0);
        scripts.drain(..scripts.len().saturating_sub(MAX_SCRIPTS));
        scripts.push(Script {
            key: row.key,
            ts: row.ts,
            runs_commands,
            commands: count,
            unreported,
            ..Script::default()
        });
        exit
    }

    pub(super) fn end_script(
        &mut self,
        call: &OpenCall<CallNotes>,
        content: &Content,
        output: Output,
        place: Place,
        sink: &mut Sink,
    ) {
        let (key, mut forgotten) = (call.key, Script::default());
        let script = self.calls.scripts.open.iter_mut().rfind(|script| script.key == key).unwrap_or(&mut forgotten);
        script.returned_at = Some(place.ts);
        if output.has_thrown {
            script.unreported = 0;
        }
        let mut sizes = std::mem::take(&mut script.reported);
        let (response_key, began_at) = (script.response, script.reported_at.unwrap_or(script.ts));
        let mut own_row = (!script.is_taken_over).then_some(key);
        let Printed { state, handles, body } =
            Printed::read(content, &output, script.commands, call.notes.prints_exit_code);
        let is_unreported_command = own_row.is_some() && script.runs_commands;
        let mut state = Some(if is_unreported_command { state } else { RunState::Ended(output.failure.clone()) });
        let has_failed_call = script.has_failed_call;
        if !handles.is_empty() && call.notes.awaited.is_none() {
            self.calls.running.add(call.without_notes(), handles.into_iter().map(Handle::hash).collect(), place.ts);
        }
        call.note_pull_request(&body, self.header.session_id(), place, sink);

        // A call that the client rejects is not reported, and stops the script after those that were.
        if own_row.is_none() && output.failure.is_some() && !has_failed_call {
            let tool = if output.body.starts_with(PATCH) || output.body.starts_with("patch ") { PATCH } else { SCRIPT };
            let row =
                sink.tool_use("", tool.into(), tools::kind_of(tool), &key.to_string(), Place { ts: began_at, ..place });
            own_row = Some(!key);
            sink.rekey(key, !key, place);
            self.add_tool_use(ToolUse { key: !key, response_key, ..row }, sink);
        }
        let unexplained = content.size().saturating_sub(sizes.iter().map(|(_, size)| size).sum());
        sizes.extend(own_row.map(|key| (key, unexplained)));
        for (key, bytes) in shares(content.size(), &sizes) {
            let result = match state.take_if(|_| own_row == Some(key)) {
                Some(state) => {
                    let mut own_call = call.without_notes();
                    own_call.key = key;
                    let result = judged(&own_call, state, &body, bytes, place, sink);
                    ToolResult { began_at: result.began_at.or(output.took.map(|took| place.ts - took)), ..result }
                }
                None => sink.tool_result(key, bytes, place),
            };
            sink.facts.tool_results.push(result);
        }
    }
}
