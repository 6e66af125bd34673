//! Reads tool calls, their results and the permissions that they waited for.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use chrono::{DateTime, Utc};
use regex::Regex;
use serde::{Deserialize, Serialize};

use super::wire::{Data, Request};
use crate::base::text::pattern;
use crate::ingest::json::Entries;
use crate::ingest::transcripts::facts::{Outcome, ToolKind, key};
use crate::ingest::transcripts::{Place, Returned, Sink, ThreadState, ToolCall, Toolset, mcp_name};

/// The last line of a command that goes on, such as `<command started in background with shellId: 0>`.
static STILL_RUNNING: LazyLock<Regex> = pattern!(
    r"(?:^|\n)<command (?:started [a-z ]*)?with (?:shell|session)Id: ([^\s>]+)(?: is still running[^\n]*)?>\s*$"
);

static TOOLS: Toolset = Toolset {
    kinds: &[
        (ToolKind::Read, &["view"]),
        (ToolKind::Edit, &["edit", "create", "apply_patch", "str_replace", "str_replace_editor"]),
        (ToolKind::Shell, &["bash", "powershell", "read_bash", "read_powershell"]),
        (ToolKind::Search, &["grep", "rg", "glob", "lsp", "semantic_code_search"]),
        (ToolKind::Web, &["web_fetch", "web_search"]),
        (ToolKind::Dispatch, &["task"]),
        (ToolKind::Skill, &["skill"]),
        (ToolKind::Plan, &["update_todo", "exit_plan_mode", "report_intent"]),
    ],
    stops: &[("The user rejected", Outcome::Refused), ("Permission denied and could not request", Outcome::Blocked)],
};

/// What is known of the calls without a result, by the hash of their id.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Pending {
    calls: BTreeMap<u64, Call>,
    /// The call that each request for permission is about.
    permissions: BTreeMap<u64, u64>,
    /// The calls that the client has made in the model's name.
    clients_own: BTreeSet<u64>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Call {
    scope: u64,
    response_key: Option<u64>,
    in_background: bool,
    asked_at: Option<DateTime<Utc>>,
    decided_at: Option<DateTime<Utc>>,
    was_asked: Option<bool>,
    is_refused: bool,
    is_blocked: bool,
}

impl Pending {
    /// When a background agent ends, the client fetches its answer with a message that no model wrote.
    pub(super) fn takes_as_clients(&mut self, message: &Data) -> bool {
        let of_a_model = [message.model, message.api_call_id, message.output_tokens, message.interaction_id];
        let requests = &*message.tool_requests;
        let only_fetches = !requests.is_empty() && requests.iter().all(|request| request.name.is("read_agent"));
        let is_clients = only_fetches && !of_a_model.iter().any(|field| field.exists());
        let ids = requests.iter().filter(|_| is_clients).filter_map(|request| request.tool_call_id.text());
        self.clients_own.extend(ids.map(|id| key(&[&id])));
        is_clients
    }

    /// Adds a call that a message asks for. `scope` is the message's key.
    pub(super) fn request(
        &mut self,
        request: &Request,
        (scope, response_key): (u64, Option<u64>),
        thread: &mut ThreadState,
        place: Place,
        sink: &mut Sink,
    ) {
        let (Some(id), Some(name)) = (request.tool_call_id.text(), request.name.text()) else { return };
        let tool = match request.mcp_server_name.text() {
            Some(server) => mcp_name(&server, &request.mcp_tool_name.text().unwrap_or(name)).into(),
            None => name,
        };
        let input = Entries::of(request.arguments).unwrap_or_default();
        let kind = match &*tool {
            "str_replace_editor" if input.get("command").is("view") => ToolKind::Read,
            // The to-do list is the tables `todos` and `todo_deps` in the session's own database.
            "sql" if input.get("query").text().is_some_and(|query| query.to_lowercase().contains("todo")) => {
                ToolKind::Plan
            }
            _ => TOOLS.kind_of(&tool),
        };
        let in_background = kind == ToolKind::Dispatch && input.get("mode").is("background");
        self.calls.insert(
            key(&[&id]),
            Call { scope, response_key, in_background, asked_at: Some(place.ts), ..Call::default() },
        );
        thread.call(
            &ToolCall { id: &id, tool: &tool, kind, input: request.arguments, scope, response_key },
            place,
            sink,
        );
    }

    /// A call begins to run. Only now may its MCP server be named.
    pub(super) fn start(
        &mut self,
        data: &Data,
        line_key: u64,
        thread: &mut ThreadState,
        place: Place,
        sink: &mut Sink,
    ) {
        let id = data.tool_call_id.text().unwrap_or_default();
        if self.clients_own.remove(&key(&[&id])) {
            return;
        }
        let asked = self.calls.get(&key(&[&id])).filter(|_| thread.is_open(&id));
        if asked.is_none() || data.mcp_server_name.exists() {
            let keys = asked.map_or((line_key, None), |call| (call.scope, call.response_key));
            let (known, asked_at) = (sink.facts.tool_uses.len(), asked.and_then(|call| call.asked_at));
            let Data { tool_call_id, tool_name: name, arguments, mcp_server_name, mcp_tool_name, .. } = *data;
            self.request(
                &Request { tool_call_id, name, arguments, mcp_server_name, mcp_tool_name },
                keys,
                thread,
                place,
                sink,
            );
            for restated in &mut sink.facts.tool_uses[known..] {
                (restated.revision, restated.ts) = (1, asked_at.unwrap_or(restated.ts));
            }
        }
    }

    pub(super) fn ask_permission(&mut self, data: &Data) {
        if let (Some(request), Some(call)) = (data.request_id.text(), data.permission_request.tool_call_id.text()) {
            self.permissions.insert(key(&[&request]), key(&[&call]));
        }
    }

    pub(super) fn decide(&mut self, data: &Data, thread: &mut ThreadState, place: Place, sink: &mut Sink) {
        let asked = self.permissions.remove(&key(&[&data.request_id.text().unwrap_or_default()]));
        let id_hash = data.tool_call_id.text().map(|id| key(&[&id])).or(asked);
        if let Some(call) = id_hash.and_then(|id_hash| self.calls.get_mut(&id_hash)) {
            let kind = data.result.kind.text().unwrap_or_default();
            call.decided_at = Some(place.ts);
            let is_persons = !data.decision_source.exists() || data.decision_source.is("human_response");
            // Older builds do not say who decided.
            call.was_asked = data.decision_source.exists().then_some(is_persons);
            call.is_refused = is_persons && kind == "denied-interactively-by-user";
            call.is_blocked = kind.starts_with("denied");
            // A person who answers by ending the turn leaves the call without a result.
            if let Some(id) = data.tool_call_id.text().filter(|_| kind == "cancelled") {
                thread.finish(
                    &id,
                    &Returned { outcome: Outcome::Refused, ..Returned::new(true, "") },
                    &TOOLS,
                    place,
                    sink,
                );
            }
        }
    }

    /// A command that the person ran has no open call, so its result only enters the context.
    pub(super) fn complete(&mut self, data: &Data, thread: &mut ThreadState, place: Place, sink: &mut Sink) {
        let id = data.tool_call_id.text().unwrap_or_default();
        let text = data.error.message.or(data.result.content).text().unwrap_or_default();
        let Some(call) = self.calls.remove(&key(&[&id])) else { return thread.conversation.hear(text.len(), place.ts) };
        let outcome = match data.error.code.text().as_deref() {
            _ if call.is_refused => Outcome::Refused,
            _ if call.is_blocked => Outcome::Blocked,
            Some("rejected") => Outcome::Refused,
            Some("denied") => Outcome::Blocked,
            Some("aborted" | "cancelled") => Outcome::Killed,
            _ if data.success.is_true() => Outcome::Ok,
            _ => Outcome::Failed,
        };
        // The last line is like `<shellId: 0 completed with exit code 1>`.
        let ending = text.trim_end().strip_suffix('>').and_then(|text| text.rsplit_once('<'));
        let exited =
            ending.and_then(|(output, end)| Some((output, end.rsplit_once("exit code ")?.1.parse::<i64>().ok()?)));
        let exit_code = data.shell_execution.exit_code.parse().or(exited.map(|(_, code)| code));
        let returned =
            Returned { outcome, text: exited.map_or(&text, |(output, _)| output), bytes: text.len(), exit_code };
        let result = match STILL_RUNNING.captures(&text).filter(|_| outcome == Outcome::Ok && exit_code.is_none()) {
            Some(running) => thread.leave_running(&id, &running[1], &text, place, sink),
            None => thread.finish(&id, &returned, &TOOLS, place, sink),
        };
        if let Some(result) = result {
            result.was_asked = result.was_asked.or(call.was_asked);
            result.began_at = result.began_at.or(call.decided_at);
            result.in_background = call.in_background && outcome == Outcome::Ok;
        }
    }
}
