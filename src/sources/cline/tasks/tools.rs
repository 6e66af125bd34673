//! Pairs the tool calls that a task's panel shows with the results that the next request has.

use chrono::{DateTime, Utc};
use serde_json::json;

use super::super::wire::{Record, Status, ToolEntry};
use super::results::{Told, UNNAMED};
use super::verdicts::{MISMATCH, Verdict};
use crate::ingest::json::Raw;
use crate::ingest::transcripts::facts::{Outcome, ToolKind, key};
use crate::ingest::transcripts::{Place, Returned, Sink, ThreadState, ToolCall, Toolset, mcp_name};

/// Of each kind, the names in the panel and then those that the model knows.
pub(super) static TOOLS: Toolset = Toolset {
    kinds: &[
        (ToolKind::Read, &["readFile", "read_file"]),
        (ToolKind::Edit, &["editedExistingFile", "newFileCreated", "fileDeleted", "appliedDiff"]),
        (ToolKind::Edit, &["insertContent", "searchAndReplace"]),
        (ToolKind::Edit, &["replace_in_file", "write_to_file", "apply_patch", "apply_diff", "insert_content"]),
        (ToolKind::Edit, &["search_and_replace", "search_replace", "edit", "edit_file", "delete_file", "new_rule"]),
        (ToolKind::Shell, &["command", "execute_command"]),
        (ToolKind::Search, &["searchFiles", "codebaseSearch", "listFilesTopLevel", "listFilesRecursive"]),
        (ToolKind::Search, &["listCodeDefinitionNames"]),
        (ToolKind::Search, &["search_files", "codebase_search", "list_files", "list_code_definition_names"]),
        (
            ToolKind::Web,
            &["webFetch", "webSearch", "browser_action_launch", "web_fetch", "web_search", "browser_action"],
        ),
        (ToolKind::Dispatch, &["newTask", "use_subagents", "new_task", "subagents", "subagent"]),
        (ToolKind::Mcp, &["use_mcp_tool", "access_mcp_resource"]),
        (ToolKind::Skill, &["useSkill", "skill", "use_skill"]),
        (ToolKind::Plan, &["updateTodoList", "switchMode", "update_todo_list", "switch_mode"]),
    ],
    stops: &[],
};

/// A tool call that waits for the next request, which has its result.
pub(super) struct Waiting {
    id: String,
    kind: ToolKind,
    /// Its file, command or server.
    subject: String,
    lines: Option<(i64, i64)>,
    pub(super) was_asked: Option<bool>,
    began_at: Option<DateTime<Utc>>,
    /// What later entries showed of it.
    shown: Option<Verdict>,
    /// When the task went on to wait for the person, or was closed. The time since then is not the tool's.
    ended_at: Option<DateTime<Utc>>,
    /// True when the task was closed while this call was its last.
    was_left: bool,
}

/// The tool calls of the latest answer.
#[derive(Default)]
pub(super) struct Tools {
    pub(super) response_key: Option<u64>,
    pub(super) waiting: Vec<Waiting>,
}

impl Told {
    fn kind(&self) -> Option<ToolKind> {
        // Roo gives each tool of a server to the model under a name of its own.
        let is_servers = self.tool.starts_with("mcp-") || self.tool.starts_with("mcp_");
        (self.tool != UNNAMED).then(|| if is_servers { ToolKind::Mcp } else { TOOLS.kind_of(&self.tool) })
    }
}

impl Tools {
    /// Adds the call that an entry shows.
    pub(super) fn call(&mut self, entry: &Record, id: &str, state: &mut ThreadState, place: Place, sink: &mut Sink) {
        let (kind, text) = (entry.entry_kind(), entry.text.text().unwrap_or_default());
        let call: ToolEntry = Raw::of(&text).parse().unwrap_or_default();
        let path = call.path.string().or_else(|| call.batch_files.first()?.path.string());
        let name = call.tool.string().unwrap_or_else(|| kind.to_string());
        let patch = call.content.text().filter(|content| content.starts_with("*** Begin Patch"));
        let (tool, subject, input) = match (name.as_str(), call.server_name.string(), patch) {
            ("command", ..) => {
                let command = text.trim_end_matches("REQ_APP");
                (name, Some(command.to_owned()), json!({ "command": command }).to_string())
            }
            (_, Some(server), _) => {
                let tool = mcp_name(&server, &call.tool_name.text().unwrap_or("resource".into()));
                (tool, Some(server), text.to_string())
            }
            (_, _, Some(patch)) => (name, path.clone(), json!({ "patch": patch }).to_string()),
            // An edit's `content` is a diff in the client's own form, and a read may name its files in a list.
            ("editedExistingFile" | "appliedDiff" | "readFile", ..) => {
                (name, path.clone(), json!({ "path": path, "rest": key(&[&text]) }).to_string())
            }
            _ => (name, path.clone(), text.to_string()),
        };
        let waiting = self.open(id, &tool, &input, state, place, sink);
        waiting.subject = subject.unwrap_or(tool);
        waiting.lines = call.diff_stats.added.parse().zip(call.diff_stats.removed.parse());
    }

    fn open(
        &mut self,
        id: &str,
        tool: &str,
        input: &str,
        state: &mut ThreadState,
        place: Place,
        sink: &mut Sink,
    ) -> &mut Waiting {
        let (kind, response_key) = (TOOLS.kind_of(tool), self.response_key);
        state.call(&ToolCall { id, tool, kind, input: Raw::of(input), scope: 0, response_key }, place, sink);
        let (subject, lines, was_asked, began_at, shown, ended_at, was_left) = Default::default();
        let id = id.to_owned();
        self.waiting.push_mut(Waiting { id, kind, subject, lines, was_asked, began_at, shown, ended_at, was_left })
    }

    /// Takes an entry that may show what became of the latest tool call.
    pub(super) fn follow(&mut self, kind: &str, text: &str, ts: DateTime<Utc>) {
        let status = || Raw::of(text).parse::<Status>().unwrap_or_default();
        match kind {
            "mcp_server_request_started" => self.waiting.last_mut().into_iter().for_each(|it| it.began_at = Some(ts)),
            "command_output" => self.show(Some(ToolKind::Shell), |_| Verdict::new(Outcome::Ok, text), ts),
            "mcp_server_response" => self.show(Some(ToolKind::Mcp), |kind| Verdict::of(text, kind), ts),
            "subtask_result" => self.show(Some(ToolKind::Dispatch), |kind| Verdict::of(text, kind), ts),
            "subagent" if status().status.is("completed") => {
                self.show(Some(ToolKind::Dispatch), |_| Verdict::new(Outcome::Ok, text), ts);
            }
            "subagent" if status().status.is("failed") => {
                self.show(Some(ToolKind::Dispatch), |_| Verdict::new(Outcome::Failed, "a subagent failed"), ts);
            }
            "error" => self.show(None, |_| Verdict::new(Outcome::Failed, text), ts),
            "diff_error" => self.show(Some(ToolKind::Edit), |_| Verdict::new(Outcome::Failed, MISMATCH), ts),
            "clineignore_error" | "rooignore_error" | "command_permission_denied" => {
                self.show(None, |_| Verdict::new(Outcome::Blocked, ""), ts);
            }
            // A hook that the person has stopped is `cancelled` too, but has given no answer.
            "hook_status" | "hook" => {
                let hook = status();
                if hook.hook_name.is("PreToolUse") && hook.status.is("cancelled") && hook.has_json_response.is_true() {
                    self.show(None, |_| Verdict::new(Outcome::Blocked, ""), ts);
                }
            }
            _ => {}
        }
    }

    /// Notes what an entry shows of the latest call, if that is of this kind. A failure is not taken back.
    fn show(&mut self, kind: Option<ToolKind>, verdict: impl FnOnce(ToolKind) -> Verdict, ts: DateTime<Utc>) {
        let Some(call) = self.waiting.last_mut().filter(|call| kind.is_none_or(|kind| kind == call.kind)) else {
            return;
        };
        let verdict = verdict(call.kind);
        match &mut call.shown {
            Some(shown) if (shown.outcome, verdict.outcome) == (Outcome::Ok, Outcome::Ok) => {
                shown.text.extend(["\n", &verdict.text]);
                shown.bytes += verdict.bytes;
            }
            Some(shown) if shown.outcome != Outcome::Ok => {}
            shown => *shown = Some(verdict),
        }
        // A subtask may return long after its parent was last opened.
        if call.kind == ToolKind::Dispatch {
            call.ended_at = Some(ts);
        }
    }

    /// The task has turned to the person, or has been closed.
    pub(super) fn pause(&mut self, ts: DateTime<Utc>, is_closed: bool) {
        for call in &mut self.waiting {
            call.ended_at.get_or_insert(ts);
            call.was_left |= is_closed;
        }
    }

    /// Gives each waiting call the first result of its kind, and rather one that names its subject. Returns the others.
    fn pair(&mut self, mut results: Vec<Told>) -> (Vec<(Waiting, Option<Told>)>, Vec<Told>) {
        let pairs = std::mem::take(&mut self.waiting).into_iter().map(|call| {
            let alike = results.iter().enumerate().filter(|(_, told)| told.kind().is_none_or(|kind| kind == call.kind));
            let best = alike.min_by_key(|(_, told)| !told.subject.contains(&call.subject)).map(|(at, _)| at);
            (call, best.map(|at| results.remove(at)))
        });
        (pairs.collect(), results)
    }

    /// Ends the waiting calls with a request's results.
    ///
    /// A call that was forbidden, or failed before it could run, has a result but no entry. It is added as of `answered`,
    /// which is `None` where the request may only repeat the results of an earlier one.
    pub(super) fn finish(
        &mut self,
        results: Vec<Told>,
        answered: Option<Place>,
        state: &mut ThreadState,
        place: Place,
        sink: &mut Sink,
    ) {
        let (pairs, others) = self.pair(results);
        let unshown: Vec<_> = (others.iter())
            .filter_map(|told| Some((told, Verdict::of(&told.text, told.kind()?), answered?)))
            .filter(|(_, verdict, _)| matches!(verdict.outcome, Outcome::Failed | Outcome::Blocked))
            .collect();
        for (mut call, told) in pairs {
            let told = told.map(|told| Verdict::of(&told.text, call.kind));
            // An error in the panel does not name its call, so it is rather that of one without an entry.
            call.shown.take_if(|shown| shown.outcome != Outcome::Ok && !unshown.is_empty());
            if let Some(verdict) = call.verdict(told) {
                call.end(&verdict, state, place, sink);
            }
        }
        for (at, (told, verdict, answered)) in unshown.into_iter().enumerate() {
            let subject = told.subject.strip_prefix('\'').and_then(|quoted| Some(quoted.rsplit_once('\'')?.0));
            let subject = subject.filter(|subject| !["", "undefined"].contains(subject));
            let (tool, input) = match told.kind() {
                Some(ToolKind::Shell) => ("command", json!({ "command": subject })),
                Some(ToolKind::Read) => ("readFile", json!({ "path": subject })),
                _ => (told.tool.as_str(), json!({ "path": subject })),
            };
            let id = format!("cline {} {} {at}", place.thread_key, place.ts);
            self.open(&id, tool, &input.to_string(), state, answered, sink);
            self.waiting.drain(..).for_each(|call| call.end(&verdict, state, answered, sink));
        }
    }

    /// Ends the calls of a task's last answer, as far as the panel has shown their end.
    pub(super) fn close(self, state: &mut ThreadState, place: Place, sink: &mut Sink) {
        for call in self.waiting {
            // A command's output does not say that it has ended.
            let is_end = |shown: &&Verdict| call.kind != ToolKind::Shell || shown.outcome == Outcome::Blocked;
            if let Some(shown) = call.shown.as_ref().filter(is_end) {
                call.end(shown, state, place, sink);
            }
        }
    }
}

impl Waiting {
    /// `None` for a call that never returned.
    fn verdict(&self, told: Option<Verdict>) -> Option<Verdict> {
        let says_nothing = |told: &Verdict| told.outcome == Outcome::Ok && told.exit_code.is_none();
        match (told, self.shown.clone()) {
            // What the model is told of a subtask only says that it was started.
            (_, Some(shown)) if self.kind == ToolKind::Dispatch => Some(shown),
            (told, None) if self.kind == ToolKind::Dispatch && self.was_left => {
                told.filter(|told| matches!(told.outcome, Outcome::Refused | Outcome::Failed | Outcome::Blocked))
            }
            (Some(told), Some(shown))
                if shown.outcome == Outcome::Blocked || shown.outcome != Outcome::Ok && says_nothing(&told) =>
            {
                Some(Verdict { bytes: told.bytes, ..shown })
            }
            (None, Some(shown)) if self.was_left && self.kind == ToolKind::Shell && shown.outcome == Outcome::Ok => {
                None
            }
            (None, None) if self.was_left => None,
            (told, shown) => told.or(shown).or(Some(Verdict::new(Outcome::Ok, ""))),
        }
    }

    fn end(&self, verdict: &Verdict, state: &mut ThreadState, place: Place, sink: &mut Sink) {
        let place = Place { ts: self.ended_at.unwrap_or(place.ts), ..place };
        let Verdict { outcome, ref text, bytes, exit_code } = *verdict;
        let result = if outcome == Outcome::Running {
            state.leave_running(&self.id, &self.id, text, place, sink)
        } else {
            state.finish(&self.id, &Returned { outcome, text, bytes, exit_code }, &TOOLS, place, sink)
        };
        let Some(result) = result else { return };
        (result.was_asked, result.began_at) = (result.was_asked.or(self.was_asked), result.began_at.or(self.began_at));
        if outcome == Outcome::Ok && self.lines.is_some() {
            (result.lines_added, result.lines_removed) = self.lines.unzip();
        }
    }
}
