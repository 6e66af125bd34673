//! Turns a tool's part into calls and their results.

use chrono::{DateTime, Utc};

use super::results::{Circumstances, Ending, REJECTED};
use super::scripts::{self, SCRIPT};
use super::session::{Session, child_key};
use super::wire::{Arguments, Metadata, Part, time};
use crate::ingest::json::Raw;
use crate::ingest::transcripts::facts::{Outcome, ToolKind};
use crate::ingest::transcripts::{Place, Sink, ToolCall, Toolset, mcp_name};

pub(super) static TOOLS: Toolset = Toolset {
    kinds: &[
        (ToolKind::Read, &["read"]),
        (ToolKind::Edit, &["edit", "multiedit", "write", "patch", "apply_patch"]),
        (ToolKind::Shell, &["bash", "shell"]),
        (ToolKind::Search, &["grep", "glob", "list", "lsp", "codebase_search", "semantic_search"]),
        (ToolKind::Web, &["webfetch", "websearch", "codesearch"]),
        (ToolKind::Dispatch, &["task", "subagent"]),
        (ToolKind::Skill, &["skill"]),
        (ToolKind::Plan, &["todowrite", "todoread", "plan_enter", "plan_exit"]),
    ],
    stops: &[
        (REJECTED, Outcome::Refused),
        ("The user rejected fetching", Outcome::Refused),
        ("The user declined this tool call", Outcome::Refused),
        ("The user dismissed this question", Outcome::Refused),
        ("The user has specified a rule", Outcome::Blocked),
        ("This non-interactive run cannot ask the user", Outcome::Blocked),
        ("Tool execution aborted", Outcome::Killed),
        ("Tool execution interrupted", Outcome::Killed),
        ("Command cancelled", Outcome::Killed),
        ("Execution cancelled", Outcome::Killed),
        ("Subagent cancelled", Outcome::Killed),
        ("Task cancelled", Outcome::Killed),
    ],
};

/// How long the client waits for a command whose call names no timeout.
const USUAL_TIMEOUT_MS: f64 = 120_000.0;

/// One use of a tool, by the model itself or by its script.
pub(super) struct Attempt<'a> {
    pub(super) tool: String,
    pub(super) kind: ToolKind,
    pub(super) input: Raw<'a>,
    /// `None` while it runs.
    pub(super) ending: Option<Ending<'a>>,
}

/// `None` for a command that the client does not wait for, or waits for without end.
fn timeout_s(input: Raw) -> Option<f64> {
    let arguments: Arguments = input.parse().unwrap_or_default();
    let ms = arguments.timeout.parse().unwrap_or(USUAL_TIMEOUT_MS);
    (ms > 0.0 && !arguments.background.is_true()).then_some(ms / 1e3)
}

impl Session {
    /// Adds the calls of a part with their results, and returns the time of the last of these.
    pub(super) fn use_tool(
        &mut self,
        part: &Part,
        scope: u64,
        response_key: Option<u64>,
        place: Place,
        sink: &mut Sink,
    ) -> DateTime<Utc> {
        let (state, logged) = (&part.state, part.tool.or(part.name).text().unwrap_or_default());
        let asked = Place { ts: part.written_at().unwrap_or(place.ts), ..place };
        let ended_at = time(state.time.end.or(part.time.completed)).unwrap_or(asked.ts);
        let on_server = || self.servers.split(&logged, sink.path.as_deref(), sink.places());
        let on_server = (TOOLS.kind_of(&logged) == ToolKind::Other).then(on_server).flatten();
        let tool = on_server.map_or_else(|| logged.to_string(), |(server, tool)| mcp_name(server, tool));
        let kind = TOOLS.kind_of(&tool);
        let circumstances = Circumstances { is_headless: self.thread.headless, took: ended_at - asked.ts };
        let mut ending = Ending::of(state, kind, circumstances);
        // The tool `invalid` stands for a call that the client could not make.
        if let Some(ending) = ending.as_mut().filter(|_| tool == "invalid") {
            ending.outcome = Outcome::Failed;
        }
        let last_at = if ending.is_some() { sink.visit(&self.thread, ended_at, 1).ts } else { asked.ts };

        let attempt = Attempt { tool, kind, input: state.input, ending };
        let attempts = if logged == SCRIPT {
            scripts::calls_of(attempt, &state.metadata.tool_calls, circumstances.took)
        } else {
            vec![attempt]
        };
        for (number, Attempt { tool, kind, input, ending }) in attempts.into_iter().enumerate() {
            // The first call of a script takes over the row that the script had while no call was known.
            let id = if number == 0 { part.call_id().into_owned() } else { format!("{} {number}", part.call_id()) };
            let call = ToolCall { id: &id, tool: &tool, kind, input, scope, response_key };
            let tool_use = self.state.call(&call, asked, sink);
            // The name that explains most stays, even once the config no longer has that server.
            tool_use.revision = on_server.map_or(i64::from(tool != logged), |(server, _)| server.len() as i64);
            tool_use.timeout_s = (kind == ToolKind::Shell).then(|| timeout_s(input)).flatten();
            if let Some(ending) = ending {
                self.finish(&call, &ending, &state.metadata, Place { ts: last_at, ..place }, sink);
            }
        }
        last_at
    }

    fn finish(&mut self, call: &ToolCall, ending: &Ending, metadata: &Metadata, place: Place, sink: &mut Sink) {
        let goes_on = ending.outcome == Outcome::Ok && (metadata.background.is_true() || metadata.status.is("running"));
        if let Some(shell_id) = metadata.shell_id.text().filter(|_| goes_on && call.kind == ToolKind::Shell) {
            self.state.leave_running(call.id, &shell_id, "", place, sink);
        } else if let Some(result) = self.state.finish(call.id, &ending.returned(), &TOOLS, place, sink) {
            self.is_stop_told |= result.outcome == Outcome::Refused.name();
            // A fork's copy does not show that nobody could be asked, so the original has the say.
            result.revision = i64::from(ending.outcome == Outcome::Blocked);
            // Only Kilo says who allowed a call.
            result.was_asked = result.was_asked.or(metadata.approval.source.text().map(|source| source == "manual"));
            if call.kind == ToolKind::Dispatch {
                result.child_key = metadata.child().map(|id| child_key(&id));
                result.in_background = goes_on;
            }
        }
    }
}
