//! Reads a tool call and its result, whichever line or file tells of them.

use std::borrow::Cow;

use super::wire::Line;
use crate::ingest::json::{Entries, Raw};
use crate::ingest::transcripts::facts::{Outcome, ToolKind, ToolResult, ToolUse};
use crate::ingest::transcripts::{Place, Sink, ThreadState, ToolCall, Toolset};
use crate::sources::gemini::parts::{self, Part};
use crate::sources::gemini::reply::Reply;

pub(super) static TOOLS: Toolset = Toolset {
    kinds: &[
        (ToolKind::Read, &["read_file", "read_many_files"]),
        (ToolKind::Edit, &["edit", "replace", "write_file", "notebook_edit"]),
        (ToolKind::Shell, &["run_shell_command"]),
        (ToolKind::Search, &["grep_search", "search_file_content", "glob", "list_directory", "lsp", "tool_search"]),
        (ToolKind::Web, &["web_fetch", "web_search"]),
        (ToolKind::Dispatch, &["agent", "task"]),
        (ToolKind::Skill, &["skill"]),
        (ToolKind::Plan, &["todo_write", "enter_plan_mode", "exit_plan_mode"]),
        (ToolKind::Plan, &["task_create", "task_update", "task_list"]),
    ],
    stops: &[
        ("User denied execution", Outcome::Refused),
        ("User did not allow tool call", Outcome::Refused),
        ("denied by policy", Outcome::Blocked),
        ("denied by permission rules", Outcome::Blocked),
    ],
};

/// The client stops a command after this long, unless the call names another time.
const USUAL_TIMEOUT_MS: f64 = 120_000.0;

/// The tool that the model has asked for.
pub(super) struct Asked<'a> {
    pub(super) tool: Cow<'a, str>,
    pub(super) kind: ToolKind,
    pub(super) input: Raw<'a>,
}

impl<'a> Asked<'a> {
    /// A tool that the model had to search for, as it must for an MCP server's, is called through `tool_call`.
    pub(super) fn of(name: Raw<'a>, args: Raw<'a>) -> Self {
        let inner = name.is("tool_call").then(|| Entries::of(args)).flatten().filter(|it| it.has("name"));
        let (name, input) = inner.map_or((name, args), |inner| (inner.get("name"), inner.get("arguments")));
        let tool = name.text().unwrap_or_default();
        Self { kind: TOOLS.kind_of(&tool), tool, input }
    }

    pub(super) fn argument(&self, name: &str) -> Raw<'a> {
        Entries::of(self.input).map(|input| input.get(name)).unwrap_or_default()
    }

    pub(super) fn runs_in_background(&self) -> bool {
        self.argument(if self.kind == ToolKind::Shell { "is_background" } else { "run_in_background" }).is_true()
    }

    /// Adds it as an open call. `scope` and `response_key` are those of a [`ToolCall`].
    pub(super) fn open<'s>(
        &self,
        id: &str,
        (scope, response_key): (u64, Option<u64>),
        thread: &mut ThreadState,
        place: Place,
        sink: &'s mut Sink,
    ) -> &'s mut ToolUse {
        let call = ToolCall { id, tool: &self.tool, kind: self.kind, input: self.input, scope, response_key };
        let tool_use = thread.call(&call, place, sink);
        if self.kind == ToolKind::Shell && !self.runs_in_background() {
            let asked_ms = self.argument("timeout").number("timeout").ok().flatten().filter(|ms| *ms > 0.0);
            tool_use.timeout_s = Some(asked_ms.unwrap_or(USUAL_TIMEOUT_MS) / 1e3);
        }
        // The client has no tool to ask after a command, and tells the model to read this file.
        let is_status = |file: &String| file.contains("background-shells") && file.ends_with(".status");
        tool_use.is_wait |= self.kind == ToolKind::Read && tool_use.file_path.as_ref().is_some_and(is_status);
        tool_use
    }
}

/// The results in a line, each with the id of its call.
pub(super) fn replies<'l, 'a>(line: &'l Line<'a>) -> impl Iterator<Item = (Cow<'a, str>, Reply<'a>)> {
    let told = &line.tool_call_result;
    // Old builds put the results of parallel calls into one line, and give it no status.
    parts::results(&line.message.parts).filter_map(|result: &[Part<'a>]| {
        let response = &result[0].function_response;
        let id = response.id.or(told.call_id).or(response.name).text()?;
        let status =
            told.status.text().unwrap_or(if response.response.error.exists() { "error" } else { "success" }.into());
        let kind = TOOLS.kind_of(&response.name.text().unwrap_or_default());
        Some((id, Reply::read(&status, kind, Reply::logged(result))?))
    })
}

/// Adds the result of an open call.
pub(super) fn close<'s>(
    id: &str,
    mut reply: Reply,
    error_type: Raw,
    thread: &mut ThreadState,
    place: Place,
    sink: &'s mut Sink,
) -> Option<&'s mut ToolResult> {
    let is_denied = error_type.is("execution_denied") && reply.outcome == Outcome::Failed;
    if is_denied {
        reply.outcome = Outcome::Blocked;
    }
    let result = reply.close(id, thread, &TOOLS, place, sink)?;
    // A hook's denial has only the hook's own words, so nothing says what has denied the call.
    if is_denied && !["permission", "policy"].iter().any(|word| reply.text.contains(word)) {
        result.error = None;
    }
    Some(result)
}
