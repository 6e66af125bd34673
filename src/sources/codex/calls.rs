//! Reads the calls that a model makes, and remembers those that later lines will tell more of.

use std::borrow::Cow;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::Rollout;
use super::header::task_name_hash;
use super::output::Handle;
use super::patch::{self, Change, Lines};
use super::scripts::Scripts;
use super::tools::{self, COMMAND, PATCH, POLL, SCRIPT};
use super::wire::Payload;
use crate::ingest::json::Raw;
use crate::ingest::shell::Exit;
use crate::ingest::transcripts::facts::{Outcome, ToolKind, ToolUse, is_unique, key};
use crate::ingest::transcripts::{OpenCall, OpenCalls, Place, RunningCalls, Sink};

/// Calls that never end must not make the state grow for ever.
const MAX_OPEN_CALLS: usize = 256;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Calls {
    /// A command stays open for as long as it runs.
    pub(super) open: OpenCalls<CallNotes>,
    pub(super) scripts: Scripts,
    pub(super) running: RunningCalls,
    /// The keys and times of the tool uses whose model call is not known yet.
    uncredited: Vec<(u64, DateTime<Utc>)>,
}

/// What is known of a call that is still open.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct CallNotes {
    pub(super) role: Role,
    pub(super) ts: DateTime<Utc>,
    pub(super) line: i64,
    pub(super) response: Option<u64>,
    /// The files of a patch, which have a row each.
    pub(super) files: Vec<OpenFile>,
    /// When the agent went on, if the command outlasted its first wait.
    pub(super) left_at: Option<DateTime<Utc>>,
    /// The key of the running call that it waits for or writes to.
    pub(super) awaited: Option<u64>,
    /// True for a script whose code may write a command's exit code in words of its own.
    pub(super) prints_exit_code: bool,
    /// True for a command or a spawn whose end has been told, and of which the client may still send its report.
    pub(super) has_ended: bool,
    pub(super) outlived_turn: bool,
    /// True for a command that has returned, and whose report may follow before the next call.
    pub(super) awaits_report: bool,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct OpenFile {
    pub(super) key: u64,
    pub(super) path_hash: u64,
    pub(super) lines: Option<Lines>,
}

/// The calls whose result needs more than a glance.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) enum Role {
    #[default]
    Plain,
    Mcp,
    /// It waits for a command, or writes to it.
    Polls,
    Script,
    /// It waits for a script, and returns what that prints.
    AwaitsScript,
    Spawns,
    AwaitsChildren,
    /// It does nothing but wait for the person.
    Asks,
}

/// The id of the call that an item or event tells of.
pub(super) fn call_id<'a>(item: &Payload<'a>) -> Option<Cow<'a, str>> {
    [item.call_id, item.event_id, item.id].into_iter().find_map(Raw::text)
}

/// Makes one row of a patch for each of its files. The first keeps the call's key.
pub(super) fn per_file(patch: ToolUse, changes: &[Change]) -> Vec<(ToolUse, OpenFile)> {
    let patch = ToolUse { tool: PATCH.into(), kind: ToolKind::Edit.name(), ..patch };
    if changes.is_empty() {
        let file = OpenFile { key: patch.key, path_hash: 0, lines: None };
        return vec![(patch, file)];
    }
    let row = |(at, change): (usize, &Change)| {
        let path_hash = key(&[&change.path]);
        let salt = if at == 0 { 0 } else { path_hash };
        let (key, input_hash, file_path) = (patch.key ^ salt, patch.input_hash ^ salt, Some(change.path.clone()));
        (ToolUse { key, input_hash, file_path, ..patch.clone() }, OpenFile { key, path_hash, lines: change.lines })
    };
    changes.iter().enumerate().map(row).collect()
}

impl Calls {
    pub(super) fn key_of(&self, item: &Payload) -> Option<u64> {
        let id = call_id(item)?;
        let id_hash = key(&[&id]);
        self.open.get(&id_hash).map(|open| open.key).or(is_unique(&id).then_some(id_hash))
    }

    pub(super) fn end_turn(&mut self, ts: DateTime<Utc>) {
        self.open.retain(|_, open| !(open.notes.has_ended && open.notes.outlived_turn));
        self.open.values_mut().for_each(|open| open.notes.outlived_turn = true);
        self.scripts.end_turn(ts);
        self.running.abandon();
    }

    fn remember(&mut self, id_hash: u64, call: OpenCall<CallNotes>) {
        self.open.retain(|_, open| !open.notes.awaits_report);
        self.open.insert(id_hash, call);
        if self.open.len() > MAX_OPEN_CALLS
            && let Some((&oldest, _)) = self.open.iter().min_by_key(|(_, open)| open.notes.line)
        {
            self.open.remove(&oldest);
        }
    }
}

impl Rollout {
    /// A key for a call. An id that can recur is told apart by its place in its turn.
    pub(super) fn call_key(&mut self, id: &str, input_hash: u64, place: Place, sink: &mut Sink) -> u64 {
        if is_unique(id) {
            return key(&[id]);
        }
        self.turn.calls += 1;
        let own_key = key(&[id, &self.turn.id_of(format_args!("{} {input_hash}", self.turn.calls))]);
        sink.rekey(key(&[id]), own_key, place);
        own_key
    }

    pub(super) fn add_tool_use(&mut self, tool_use: ToolUse, sink: &mut Sink) {
        if tool_use.response_key.is_none() && self.responses.awaits_usage() {
            self.calls.uncredited.push((tool_use.key, tool_use.ts));
        }
        self.responses.conversation.use_tool(tool_use, sink);
    }

    /// Tells the tool uses since the last model call that this one asked for them, or that none is known.
    pub(super) fn credit_calls(&mut self, response: Option<u64>, place: Place, sink: &mut Sink) {
        for (key, ts) in std::mem::take(&mut self.calls.uncredited).into_iter().filter(|_| response.is_some()) {
            self.calls.open.values_mut().filter(|open| open.key == key).for_each(|open| open.notes.response = response);
            self.calls.scripts.credit(key, response);
            match sink.facts.tool_uses.iter_mut().rfind(|tool_use| tool_use.key == key) {
                Some(tool_use) => tool_use.response_key = response,
                // It is already on its way to the store, which takes only the missing key from a lower revision.
                None => {
                    let blank = sink.tool_use("", String::new(), ToolKind::Other, "", Place { ts, ..place });
                    sink.facts.tool_uses.push(ToolUse { key, response_key: response, revision: -1, ..blank });
                }
            }
        }
    }

    pub(super) fn call(&mut self, kind: &str, call: &Payload, place: Place, sink: &mut Sink) {
        let input = [call.arguments, call.input, call.action].into_iter().find(|input| input.json().is_some());
        let input = input.and_then(|input| input.text().or(input.json().map(Into::into))).unwrap_or_default();
        self.responses.write(input.len(), None, place);

        let (id, name) = (call_id(call).unwrap_or_default(), tools::name_of(kind, call));
        let mut tool_use = sink.tool_use(&id, name.clone(), tools::kind_of(&name), &input, place);
        tool_use.key = self.call_key(&id, tool_use.input_hash, place, sink);
        let (own_key, id_hash, mut role, mut changes) = (tool_use.key, tool_use.id_hash, Role::Plain, None);
        let (mut is_command, mut exit, mut polled) = (false, Exit::default(), None);
        let arguments = || serde_json::from_str::<Json>(&input).unwrap_or_default();
        match name.as_str() {
            COMMAND | "shell" | "shell_command" | "container.exec" => {
                let arguments = arguments();
                tool_use.timeout_s =
                    arguments["timeout_ms"].as_f64().filter(|ms| (1.0..1e10).contains(ms)).map(|ms| ms / 1e3);
                match tools::script(arguments.get("cmd").unwrap_or(&arguments["command"])) {
                    // Older builds edit through the shell tool, and such a command is a file's content.
                    Some(patch) if patch.trim_start().starts_with(PATCH) => {
                        let folder = arguments["workdir"].as_str().filter(|folder| folder.starts_with('/'));
                        changes = Some(patch::asked(&patch, folder.or(sink.path.as_deref())));
                    }
                    script => {
                        (is_command, exit) = (true, tool_use.run(script.as_deref()));
                    }
                }
            }
            PATCH => {
                changes = Some(patch::asked(arguments()["input"].as_str().unwrap_or(&input), sink.path.as_deref()))
            }
            SCRIPT => {
                let commands = self.begin_script(&mut tool_use, &input, sink);
                (role, is_command, exit) = (Role::Script, commands.is_some(), commands.unwrap_or_default());
                polled = (tool_use.tool == POLL).then(|| tools::polled_in(&input)).flatten().map(Handle::Process);
            }
            POLL => {
                let arguments = arguments();
                tool_use.is_wait = arguments["chars"].as_str().is_none_or(str::is_empty);
                (role, polled) = (Role::Polls, arguments["session_id"].as_i64().map(Handle::Process));
            }
            "read_file" | "view_image" => {
                let arguments = arguments();
                let file = arguments["path"].as_str().or(arguments["file_path"].as_str());
                tool_use.file_path = file.map(|file| patch::in_folder(file, sink.path.as_deref()));
            }
            "spawn_agent" => {
                let arguments = arguments();
                tool_use.launched_agent = Some(arguments["agent_type"].as_str().unwrap_or("default").to_owned());
                tool_use.requested_model = arguments["model"].as_str().map(String::from);
                tool_use.prompt_hash = arguments["task_name"].as_str().map(task_name_hash);
                role = Role::Spawns;
            }
            // `wait` was for children before it was for scripts.
            "wait" if let Some(cell) = arguments().get("cell_id") => {
                let cell = cell.as_i64().or_else(|| cell.as_str()?.parse().ok());
                (role, polled) = (Role::AwaitsScript, cell.map(Handle::Cell));
            }
            "wait" | "wait_agent" => (tool_use.kind, role) = (ToolKind::Dispatch.name(), Role::AwaitsChildren),
            "request_user_input" | "request_permissions" => role = Role::Asks,
            _ if tool_use.kind == ToolKind::Mcp.name() => role = Role::Mcp,
            _ => {}
        }
        let awaited = polled.and_then(|handle| self.calls.running.key_of(handle.hash()));
        let prints_exit_code = role == Role::Script && input.contains(".exit_code");
        let notes =
            CallNotes { role, awaited, prints_exit_code, ts: place.ts, line: place.line, ..CallNotes::default() };
        let mut open = OpenCall::of(&tool_use, is_command, notes);
        (open.exit, tool_use.awaited_key) = (exit, awaited);
        let rows;
        (rows, open.notes.files) = match changes {
            Some(changes) => per_file(tool_use, &changes).into_iter().unzip(),
            None => (vec![tool_use], Vec::new()),
        };
        for row in rows {
            // Format 6 had one row for the whole patch, and if that was forgotten, so is each of its files.
            if row.key != own_key {
                sink.rekey(id_hash, row.key, place);
            }
            self.add_tool_use(row, sink);
        }

        // The API runs these itself, within the response.
        if matches!(kind, "web_search_call" | "image_generation_call") {
            let mut result = sink.tool_result(own_key, 0, place);
            if call.status.text().as_deref() == Some("failed") {
                result.outcome = Outcome::Failed.name();
            }
            return sink.facts.tool_results.push(result);
        }
        self.calls.remember(id_hash, open);
    }
}
